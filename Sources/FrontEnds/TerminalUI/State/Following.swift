import Keystore
import POSIX
import SafeText
import Setup
import Wording

/// What the app learns of the world outside it: other programs' changes, and how far `setup` is.
extension App {
    /// Until the app locks.
    func followChanges(of keystore: Keystore) {
        guard let changes = try? FileChanges(of: keystore.path) else { return }
        let cancellation = Cancellation()
        following = cancellation
        // Made and used on this thread. The other one only hands it back.
        nonisolated(unsafe) let show = { (content: EntryList.Content) in
            if !cancellation.isCancelled { self.list.replace(with: content) }
        }
        worker.listen { [worker] in
            while (try? changes.awaitNext(cancellation: cancellation)) != nil {
                if let content = try? EntryList.Content(keystore) { worker.report { show(content) } }
            }
        }
    }

    /// Someone with a key file is a tester, and is not led anywhere.
    func mentionSetup(after firstRun: Keystore?) {
        guard !flows.access.hasCredentialFiles else { return }
        if let proven = firstRun.flatMap(ProvenKeystore.init) {
            let text: DisplayText =
                "Next come a recovery code, a backup, and a key that logs you in from any window. Each can be skipped, and S or tiqr-client setup offers them later."
            dialog = .message(
                Message(
                    title: "The keystore is made", paragraphs: [text],
                    action: ("set up the rest", { self.leaveForSetup(proven) })))
            return
        }
        let setup = Setup(flows)
        // Made and used on this thread. The other one only hands it back.
        nonisolated(unsafe) let show = { (open: [SetupStep], keys: String?) in
            guard self.isUnlocked, self.notice == nil else { return }
            if !open.isEmpty {
                self.notice = Notice(
                    style: .warning, text: "Not set up yet: \(DisplayText.all(open.map(\.title))).", hint: "press S")
            } else if let keys {
                self.succeed("From any window, \(keys) reads the code on the screen.")
            }
        }
        worker.listen { [worker] in
            let (open, keys) = (SetupStep.allCases.filter { setup.state(of: $0).isOpen }, Setup.boundKeys)
            worker.report { show(open, keys) }
        }
    }

    /// - Parameter proven: Only a keystore that was made a moment ago spares the user another credential.
    func leaveForSetup(_ proven: ProvenKeystore? = nil) {
        let setup = Setup(flows)
        if let proven { setup.go(onWith: proven) }
        wantedSetup = setup
        quit()
    }
}
