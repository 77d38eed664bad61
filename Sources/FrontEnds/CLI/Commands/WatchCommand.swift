import CodeSources
import Consent
import Failures
import Flows
import Keystore
import POSIX
import SafeText
import Session
import Unlocking
import Wording

extension Command {
    static let watch: Command = Command(
        "watch", ["[DIR]"], summary: "Offer each new screenshot of a Tiqr code",
        details: """
            It watches DIR, or else the desktop's screenshot folders, until Ctrl-C. It always asks, and fetches no \
            enrolment link before you say yes. With --notify and no DIR, it watches the clipboard too.
            """,
        options: [
            Option("--clipboard", help: "Watch for copied codes and links instead, or besides DIR"), .notify,
            .expireAfter,
        ]
    ) { context, flows in
        try context.arguments.allow(.expireAfter, onlyWith: .notify)
        try context.arguments.has(.notify) ? context.watchByNotification(flows) : context.watchOnTerminal(flows)
    }
}

extension Context {
    func codeWatcher(withClipboardByDefault: Bool) throws -> CodeWatcher {
        guard arguments.operands.isEmpty, !arguments.has(.clipboard) else {
            return try CodeWatcher(folders: arguments.operands, clipboard: arguments.has(.clipboard))
        }
        let watcher = try CodeWatcher.ofDesktop(withClipboard: withClipboardByDefault)
        if let obstacle = watcher.clipboardObstacle { console.warn(Explanation(obstacle).line) }
        return watcher
    }

    fileprivate func watchOnTerminal(_ flows: Flows) throws {
        _ = try flows.attendance.asks(about: .watched)
        let watcher = try codeWatcher(withClipboardByDefault: false)
        let watching: DisplayText = "Watching \(watcher.places). Ctrl-C stops."
        let session = Session<Never>()
        session.followMachine()
        console.note(watching)
        do {
            try watcher.offer(to: session, until: Cancellation()) { offer in
                var context = self
                context.offer = offer
                if context.ask(about: offer, flows) { console.note(watching) }
            }
        } catch let upgrade as CodeWatcher.Outdated {
            upgrade.restart()
            throw upgrade
        }
    }

    /// False if there was nothing to ask.
    private func ask(about offer: Offer, _ flows: Flows) -> Bool {
        var keystore: Keystore?
        defer { offer.finish(with: keystore) }
        do {
            let (link, opened) = try run(flows.link(in: offer.delivery))
            keystore = opened.opened
            prompt?.callForAttention(true)
            defer { prompt?.callForAttention(false) }
            try open(link, .watched, opened)
        } catch SourceError.onlySpentCodes {
            return false
        } catch ConsentError.replaced where !offer.interruption.isCancelled {
            console.note("A newer code has come for this identity.")
        } catch is Program.Exit {
            // It has been reported.
        } catch {
            let isLock = offer.interruption.isCancelled && FailureCode(of: error) == .declined
            console.report(Failure(isLock ? AccessError.sessionLocked : error))
        }
        return true
    }
}
