import Desktop
import Flows
import Keystore
import POSIX
import QRWriter
import SafeText
import Setup
import Wording

/// Offers each step of `setup` that is still open, as lines on the terminal.
struct SetupDialogue {
    private let context: Context
    private let prompt: Prompt
    private let setup: Setup

    private var console: Console { context.console }

    static func run(_ setup: Setup, in context: Context) throws {
        guard let prompt = context.prompt else {
            try context.console.result([:], text: overview(of: setup, context.console.output))
            guard SetupStep.allCases.contains(where: { setup.state(of: $0).isOpen }) else { return }
            throw Failure(
                .inputRequired, (context.obstacle ?? .noTerminal).blocking("setup has questions"),
                hint: "run it in a terminal")
        }
        try SetupDialogue(context: context, prompt: prompt, setup: setup).run()
    }

    private static func overview(of setup: Setup, _ palette: Palette) -> DisplayText {
        palette.list(
            SetupStep.allCases.map { step in
                let state = setup.state(of: step)
                return Fact(step.title, palette.paint(state.words, state.isDone ? .good : .warning))
            })
    }

    private func run() throws {
        let states = SetupStep.allCases.map(setup.state)
        if states.contains(where: \.isDone), states.contains(where: \.isOpen) {
            console.say(Self.overview(of: setup, console.messages))
        }
        for step in SetupStep.allCases {
            let state = setup.state(of: step)
            guard state.isOpen else { continue }
            console.say("\n" + console.messages.paint(step.title, .strong))
            do {
                guard try state.offer.map({ try prompt.confirm($0, style: .yesByDefault) }) != false else { continue }
                try take(state)
            } catch let error where !(error is Cancelled) {
                console.warn(Failure(error).explanation.line)
            }
        }
        try console.result([:], text: "\n" + Self.overview(of: setup, console.output))
        if Environment.value("TMUX") != nil { try showTmuxLines() }
        console.note(
            "\n"
                + (Setup.boundKeys.map { "To enrol or log in, press \($0) while the page shows its QR code." }
                    ?? "To enrol, run tiqr-client, and give it the QR code of the service's page."))
    }

    private func take(_ state: SetupState) throws {
        switch state {
        case .noKeystore: try createKeystore()
        case .asksEveryTime: try setup.remember(setup.flows.proven)
        case .noRecoveryCode:
            var flows = try provenFlows()
            flows.attendance.insistsOnAsking = true
            try context.run(
                flows.provenKeystore().then { [flows] in try SlotFlow($0, flows: flows).add(.recoveryCode) })
        case .noSyncFolder: try startSyncing()
        case .linksNotHandled:
            let launch = try context.desktopLaunch(setup.flows.access)
            try DesktopEntries().install(program: launch.program, options: launch.options, autostart: false)
        case .keyNotBound: try bindKey()
        case .keyByHand(let desktop, _): try showLines(for: desktop)
        case .screenshotsNotAllowed: try ScreenshotPermission.grant()
        case .extensionNotOffered: try context.installInBrowsers(setup.flows.access)
        case .notPractised: try practise()
        case .asksOnce, .neverAsks, .hasRecoveryCode, .hasSyncFolder, .linksHandled, .keyBound, .screenshotsAllowed,
            .screenshotsNeedNoPermission, .noBrowser, .extensionOffered, .practised, .needsKeystore, .noDesktop,
            .failing:
            break
        }
    }

    private func provenFlows() throws -> Flows {
        let proven = try context.run(setup.flows.provenKeystore())
        setup.go(onWith: proven)
        return setup.flows.trusting(proven)
    }

    private func createKeystore() throws {
        guard !setup.flows.access.hasCredentialFiles, setup.flows.unlockOptions.command == nil else {
            return setup.go(onWith: try context.run(setup.flows.provenKeystoreCreatingIfMissing()))
        }
        let ways = Setup.waysToUnlock()
        let titles = ways.map { $0 == ways.first ? "\($0.title) (recommended)" : $0.title }
        prompt.say(Setup.Unlocking.remembering)
        let index = try prompt.choose(
            "How do you want to unlock your identities?", from: titles + ["Not now"], usual: 0)
        if index < ways.count { setup.go(onWith: try context.run(setup.createKeystore(ways[index]))) }
    }

    private func startSyncing() throws {
        prompt.say(
            "Without a backup, losing this machine locks you out. Name a folder on a USB stick, or one that Syncthing, Nextcloud or rclone carries, and each change is written there."
        )
        let typed = try prompt.answer(to: "Folder (Enter to skip): ").trimmed
        guard !typed.isEmpty else { return }
        let folder = TypedPath.expandingHome(Files.exists(typed) ? typed : TypedPath.unquoted(typed))
        try context.run(provenFlows().startSyncing(folder: folder, isPassphraseTyped: true))
    }

    private func bindKey() throws {
        guard let desktop = DesktopKind.current else { return }
        do { try setup.bindKey(to: context.desktopLaunch(setup.flows.access).keyCommand) } catch {
            try showLines(for: desktop)
            throw error
        }
        prompt.say(setup.state(of: .key).words.asSentence)
    }

    private func showLines(for desktop: DesktopKind) throws {
        let lines = desktop.lines(binding: try context.desktopLaunch(setup.flows.access).keyCommandLine)
        prompt.say(
            lines.count > 1
                ? "Add these to your desktop's settings file, and reload it. The second locks with the screen."
                : "Bind this command to a key in your desktop's settings.")
        show(lines)
    }

    private func showTmuxLines() throws {
        prompt.say("\n" + "In ~/.tmux.conf, these make the prefix and T log in, and lock with tmux.")
        show([
            "bind T display-popup -E -w 80 -h 16 'tiqr-client open --tmux --pause'",
            "set -g lock-command 'tiqr-client lock; vlock'",
        ])
    }

    /// Never wrapped, so that they can be copied.
    private func show(_ lines: [String]) {
        for line in lines { console.say("  \(DisplayText(untrusted: line, limit: .max))") }
    }

    /// The code is drawn on the terminal's other screen. Left in sight, it would be a second code at the first real login.
    private func awaitApproval(of practice: PracticeLogin) throws -> Bool {
        let leave: @Sendable () -> Void = { [console] in
            console.say(DisplayText(trusted: "\u{1b}[?1049l"))
            PracticeLogin.tidyUp()
        }
        let drawing = try QRCode(practice.link, isCompact: true).blocks(coloured: console.messages.isColoured)
        CurrentProcess.beforeTermination(leave)
        defer { leave() }
        console.say(DisplayText(trusted: "\u{1b}[?1049h\u{1b}[H") + drawing)
        prompt.say(
            Setup.boundKeys.map { "Press \($0), and click Approve. Enter skips this." }
                ?? "Press your key, and click Approve. Enter skips this.")
        return try prompt.wait(until: practice.isApproved)
    }

    private func practise() throws {
        guard try awaitApproval(of: PracticeLogin()) else {
            return prompt.say("If the key did nothing, tiqr-client doctor says why.")
        }
        try setup.notePractice()
        console.say(console.messages.paint("You logged in. A real login works the same way.", .good))
    }
}
