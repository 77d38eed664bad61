import Agent
import Desktop
import POSIX
import Product
import SafeText
import TerminalUI
import Unlocking
import Wording

extension Option {
    static let lockAfter: Option = Option(
        "--lock-after", "TIME", help: "Lock after so long without a key; 5m by default")
    static let startsWatching: Option = Option("--watch", help: "Start out watching for screenshots and copied codes")
    static let autostart: Option = Option("--autostart", help: "Also start watch --notify at every login")
    static let pause: Option = Option("--pause", help: "Wait for Enter at the end, so that the window stays open")
}

extension Command {
    static let app: Command = Command(
        "app", summary: "Open the terminal app; so does no command at all",
        details: "Paste a link or drop a screenshot on it. The ? key lists the other keys.",
        options: [.lockAfter, .startsWatching]
    ) { context, flows in
        let arguments = context.arguments
        guard Descriptor.standardInput.isTerminal, Descriptor.standardOutput.isTerminal, !arguments.has(.noInput),
            !arguments.has(.json)
        else {
            context.console.say(Help(for: context.console.messages).overview + "\n")
            throw Failure(
                .usage, "the app needs a terminal, and no --json or --no-input",
                hint: "choose a command from the list above")
        }
        guard flows.http.policy.trace == nil || !Descriptor.standardError.isTerminal else {
            throw arguments.usage("a trace would overwrite the app's screen; send it to a file with 2>FILE")
        }
        let setup = try TerminalApp.run(
            flows, idleSeconds: arguments.seconds(.lockAfter) ?? context.settings.lockAfterSeconds ?? 5 * 60,
            watching: arguments.has(.startsWatching) || context.settings.watches)
        if let setup { try SetupDialogue.run(setup, in: context) }
    }

    static let installHandler: Command = Command(
        "desktop install", summary: "Open Tiqr links from the browser with this program",
        details:
            "It also prints the command to bind to a key, which reads a code from the screen. Both keep --keystore, --key-file and --ca-file.",
        options: [.autostart]
    ) { context, flows in
        let entries = try DesktopEntries()
        let launch = try context.desktopLaunch(flows.access)
        try entries.install(
            program: launch.program, options: launch.options, autostart: context.arguments.has(.autostart))
        let autostart = entries.startsAtLogin
        if let word = launch.keyCommand.first(where: ExecKey.needsQuotes) {
            context.console.warn(
                "outside GNOME and KDE, xdg-open cannot run an entry with \"\(word)\"; use a link with a plainer path")
        }
        let command = DisplayText(untrusted: launch.keyCommandLine, limit: .max)

        var lines: [DisplayText] = [
            context.console.output.paint("tiqrauth:// and tiqrenroll:// links now open in tiqr-client.", .good)
        ]
        if autostart { lines.append("From your next login, each screenshot of a code is offered.") }
        lines += [
            "", "To log in with one key, run tiqr-client setup, or bind this command yourself:", "  \(command)",
        ]
        try context.console.result(
            [
                "file": entries.entryPath, "autostartFile": autostart ? entries.autostartPath : nil as String?,
                "command": command.description,
            ],
            text: context.console.isQuiet ? nil : lines.joined(separator: "\n"))
    }

    static let removeHandler: Command = Command(
        "desktop remove", summary: "Stop opening Tiqr links, and watching at login"
    ) {
        context, flows in
        let entries = try DesktopEntries()
        if entries.startsAtLogin { Agent().stopWatcher() }
        try entries.remove()
        try context.console.done([:], "tiqr-client is no longer your handler for Tiqr links.")
    }
}

/// How the desktop starts this program.
struct DesktopLaunch {
    let program: String
    let options: [String]

    var keyCommand: [String] { [program, Command.open.name, Option.notify.name, Option.screen.name] + options }
    var keyCommandLine: String { keyCommand.map(TypedPath.quoted).joined(separator: " ") }
}

extension Context {
    /// The desktop starts the program without this shell's variables or working folder, so both are written out.
    ///
    /// It warns of each other option that was given and would have changed a login.
    func desktopLaunch(_ access: KeystoreAccess) throws -> DesktopLaunch {
        let kept: [(option: Option, paths: [String])] = [
            (.keystore, [try access.givenPath].compactMap { $0 }), (.keyFile, access.keyFiles),
            (.caFile, [arguments[.caFile]].compactMap { $0 }),
        ]
        let handled = (kept.map(\.option) + [.yes, .noInput, .json, .quiet]).map(\.name)
        for option in Option.global where !handled.contains(option.name) {
            let setVariable = option.variable.flatMap { Environment.value($0) == nil ? nil : $0 }
            guard let name = arguments.has(option) ? option.name : setVariable else { continue }
            console.warn("\(name) is not kept for logins that the desktop starts")
        }
        let options = try kept.flatMap { option, paths in try paths.map { "\(option.name)=\(try Files.absolute($0))" } }
        return DesktopLaunch(program: Environment.lastingProgram ?? Product.name, options: options)
    }
}
