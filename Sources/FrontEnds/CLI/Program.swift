import Desktop
import Encodings
import Flows
import JSONCoding
import POSIX
import Product
import Settings
import Wording

/// The `tiqr-client` program.
package enum Program {
    /// The command has written its own account of a failure, and only the status is left.
    struct Exit: Error {
        let status: Int32
    }

    /// What a shell reports for a program that a closed pipe ended.
    private static let closedPipeStatus: Int32 = 141

    package static func main() -> Never {
        CurrentProcess.prepare()
        CurrentProcess.guardSecrets()
        CurrentProcess.exit(run(CurrentProcess.arguments))
    }

    private static func run(_ rawWords: [Bytes]) -> Int32 {
        let words = rawWords.map { String(lossy: $0) }
        // Help in JSON is made as one text, which cannot be turned back into English.
        let isHelpAsJSON = words.contains("--json") && ["help", "--help", "-h"].contains(where: words.contains)
        if !isHelpAsJSON { Language.followEnvironment() }
        // A command line that cannot be parsed still gets its error as JSON.
        var console = Console(isJSON: words.prefix { $0 != "--" }.contains(Option.json.name), isQuiet: false)
        var pauses = false
        defer { if pauses { _ = try? Prompt()?.line("\nPress Enter to close. ") } }
        do {
            // As text, a path that is not UTF-8 would name another file. A link's label may be anything.
            if let bad = rawWords.first(where: { String(utf8: $0) == nil && $0.offset(of: "://") == nil }) {
                throw PathNotUTF8(source: String(lossy: bad))
            }
            let arguments = try Arguments(words, commands: Command.all)
            let isBatch = arguments.has(.batch) && !arguments.has(.help)
            console = Console(isJSON: arguments.has(.json) || isBatch, isQuiet: arguments.has(.quiet) || isBatch)
            pauses = arguments.has(.pause) && !arguments.has(.noInput) && !arguments.has(.notify)
            try dispatch(arguments, console: console)
            // The pane behind a popup shows what came of it.
            if Tmux.isPopup { pauses = false }
            return 0
        } catch let exit as Exit {
            return exit.status
        } catch is Console.ClosedPipe {
            return closedPipeStatus
        } catch {
            let failure = Failure(error)
            console.report(failure)
            return failure.exitStatus
        }
    }

    private static func dispatch(_ arguments: Arguments, console: Console) throws {
        if arguments.has(.version) {
            let libraries: [JSONObject] = BundledLibrary.all.map { ["name": $0.name, "version": $0.version] }
            return try console.result(
                ["version": Product.version, "bundledLibraries": libraries], text: "\(Product.name) \(Product.version)")
        }
        if arguments.has(.help) {
            return try console.show(
                help: Help(for: console.output).page(on: arguments.command?.words ?? arguments.operands))
        }
        if !arguments.has(.traceSecrets) { CurrentProcess.forbidTLSKeyLog() }
        var context = Context(arguments: arguments, console: console)
        if arguments.command?.words.first != "config" { context.settings = Settings(warningOn: console) }
        try (arguments.command ?? .app).run(context, Flows(context))
    }
}
