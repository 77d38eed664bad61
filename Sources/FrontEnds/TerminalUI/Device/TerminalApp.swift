import Flows
import Glibc
import POSIX
import Setup

/// Connects the app's state to the terminal, signals, the clock and other threads.
package final class TerminalApp {
    /// A terminal that has been silent this long is not in the middle of a key sequence or a paste.
    private static let pauseMilliseconds: Int = 40
    private static let signals: [Int32] = [SIGWINCH, SIGTSTP, SIGCONT, SIGINT, SIGQUIT, SIGTERM, SIGHUP]
    /// Signal handlers can reach only globals.
    nonisolated(unsafe) private static var signalPipe: Int32 = -1

    private let app: App
    private let mailbox: Mailbox
    private let screen: CursesScreen

    private var decoder: InputDecoder = InputDecoder()
    private var sinceInput: Stopwatch = Stopwatch()

    /// Returns when the user quits, with the setup that they have asked for.
    package static func run(_ flows: Flows, idleSeconds: Int, watching: Bool) throws -> Setup? {
        let mailbox = try Mailbox()
        // Set before ncurses starts, so that it leaves these signals alone.
        signalPipe = mailbox.writing.number
        for number in signals {
            signal(number) { number in
                var byte = UInt8(truncatingIfNeeded: number)
                _ = write(TerminalApp.signalPipe, &byte, 1)
            }
        }
        let terminal = try TerminalApp(App(flows, worker: mailbox, idleSeconds: idleSeconds), mailbox)
        defer {
            terminal.leave()
            for number in signals { signal(number, SIG_DFL) }
        }
        terminal.app.watchesWhenUnlocked = watching
        // Made and used on this thread. The other one only hands it back.
        nonisolated(unsafe) let lock = terminal.lockWithSession
        terminal.app.session.followMachine { event in event == .clockSet ? mailbox.report {} : mailbox.runAndWait(lock)
        }
        terminal.loop()
        terminal.app.session.lock()
        return terminal.app.wantedSetup
    }

    private init(_ app: App, _ mailbox: Mailbox) throws {
        self.app = app
        self.mailbox = mailbox

        screen = try CursesScreen()
    }

    private func loop() {
        app.start()
        while !app.hasQuit {
            followSession()
            if app.hasUnseenQuestion, !app.isHoldingQuestionBack { discardTypeAhead() }
            let frame = Frame(app, screen.capabilities)
            screen.show(frame)
            screen.takesMouse = frame.hasTargets
            screen.callsForAttention = app.openOffer != nil && app.isAsking
            app.hasUnseenQuestion = app.isAsking && !frame.showsQuestion
            let ready = Descriptor.readable(among: [.standardInput, mailbox.reading], milliseconds: wait(after: frame))
            if ready.contains(where: { $0 === Descriptor.standardInput }) {
                app.handle(burst: readInput().map(frame.resolving))
            } else if decoder.isUndecided || (decoder.isUnfinished && sinceInput.milliseconds >= 2000) {
                app.handle(burst: decoder.flush())
            }
            if ready.contains(where: { $0 === mailbox.reading }) {
                for number in mailbox.deliver() { handle(signal: number) }
            }
        }
    }

    /// Nil when only an event can change the screen, so an idle app uses no CPU.
    private func wait(after frame: Frame) -> Int? {
        if decoder.isUndecided { return Self.pauseMilliseconds }
        if app.hasUnseenQuestion, !frame.isTooSmall { return app.heldKey.millisecondsLeft }
        if app.isWorking || decoder.isUnfinished { return 120 }
        // If the session has locked since the screen was drawn, it has no deadline left.
        return app.session.millisecondsToNextChange ?? (app.isUnlocked ? 0 : nil)
    }

    @discardableResult
    private func followSession() -> Bool {
        guard app.followSession() else { return false }
        dropInput()
        return true
    }

    private func lockWithSession() {
        app.lockWithSession()
        dropInput()
    }

    /// What was typed at the screen as it was before is not meant for the lock screen.
    private func dropInput() {
        _ = decoder.flush()
        tcflush(Descriptor.standardInput.number, TCIFLUSH)
    }

    /// Every key comes through here, so none counts before the idle lock: the app may have slept through its deadline.
    private func readInput() -> [Input] {
        guard !followSession() else { return [] }
        guard let bytes = try? Descriptor.standardInput.read(upTo: 1 << 16), !bytes.isEmpty else { end(by: SIGHUP) }
        sinceInput = Stopwatch()
        let inputs = decoder.decode(bytes)
        // A terminal's own reports are input too, but must not put off the idle lock.
        if !inputs.isEmpty { app.noteActivity() }
        return inputs
    }

    /// Nothing that was typed or pasted before a question appeared may answer it.
    private func discardTypeAhead() {
        let clock = Stopwatch()
        while Descriptor.standardInput.waitUntilReadable(milliseconds: Self.pauseMilliseconds) {
            let inputs = readInput()
            app.overhear(inputs)
            // Keys that never stop get no question at all.
            if inputs.contains(.control("c")) { return app.quit() }
            if clock.milliseconds > 10_000 { return app.handle(.escape) }
        }
        if decoder.isUndecided { _ = decoder.flush() }
    }

    private func handle(signal number: Int32) {
        switch number {
        case SIGWINCH: screen.enter()
        case SIGTSTP:
            app.prepareForSuspension()
            screen.leave()
            let handler = signal(SIGTSTP, SIG_DFL)
            raise(SIGTSTP)
            signal(SIGTSTP, handler)
            fallthrough
        case SIGCONT:
            followSession()
            screen.enter()
            app.hasUnseenQuestion = app.isAsking
        default: end(by: number)
        }
    }

    private func leave() {
        screen.leave()
        app.cancelWork()
        mailbox.waitForWork()
    }

    /// Safe at any moment, since a secret is stored before it is sent.
    private func end(by number: Int32) -> Never {
        leave()
        signal(number, SIG_DFL)
        raise(number)
        CurrentProcess.exit(128 + number)
    }
}
