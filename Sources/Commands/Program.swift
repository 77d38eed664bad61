import Support

/// The `tiqr-client` program.
package enum Program {
    /// The command has written its own account of a failure, and only the status is left.
    struct Exit: Error {
        let status: Int32
    }

    /// What a shell reports for a program that a closed pipe ended.
    private static let closedPipeStatus: Int32 = 141

    package static func main() -> Never {
        Process.prepare()
        Process.exit(run(Process.arguments))
    }

    private static func run(_ words: [String]) -> Int32 {
        // A command line that cannot be parsed still gets its error as JSON.
        var console = Console(isJSON: words.prefix { $0 != "--" }.contains(Option.json.name), isQuiet: false)
        var pauses = false
        defer { if pauses { _ = try? Prompt()?.line("\nPress Enter to close. ") } }
        do {
            let arguments = try Arguments(words, commands: Command.all)
            let isBatch = arguments.has(.batch) && !arguments.has(.help)
            console = Console(isJSON: arguments.has(.json) || isBatch, isQuiet: arguments.has(.quiet) || isBatch)
            pauses = arguments.has(.pause) && !arguments.has(.noInput)
            try dispatch(arguments, console: console)
            return 0
        } catch let exit as Exit {
            return exit.status
        } catch is Console.ClosedPipe {
            return closedPipeStatus
        } catch {
            let failure = Failure(error)
            console.report(failure)
            return failure.code.exitStatus
        }
    }

    private static func dispatch(_ arguments: Arguments, console: Console) throws {
        if arguments.has(.version) {
            return try console.result(["version": Product.version], text: "\(Product.name) \(Product.version)")
        }
        if arguments.has(.help) {
            return try console.show(help: Help.page(on: arguments.command?.words ?? arguments.operands))
        }
        try (arguments.command ?? .app).run(Context(arguments, console: console))
    }
}
