import CodeSources
import Flows
import Keystore
import POSIX
import SafeText
import Wording

/// The first run, unlocking and locking.
extension App {
    func start() { open { try self.flows.keystoreCreatingIfMissing(offeringChoice: true) } }

    /// Brings the screen into line once the session has locked, for whatever reason. True if it had to.
    @discardableResult
    func followSession() -> Bool {
        guard isUnlocked, keystore == nil else { return false }
        lock()
        return true
    }

    /// A key was pressed, so the idle time starts again.
    func noteActivity() { session.extend(id: Self.keystoreID, seconds: idleSeconds) }

    /// Also has the agent forget its key.
    func lockEverywhere() {
        _ = try? flows.access.keeper?.lock()
        lock()
    }

    /// Forgets the key and everything that was read with it.
    func lock() {
        session.lock()
        guard isUnlocked else { return }
        isUnlocked = false
        if case .working(let job) = dialog, job.changesThings {
            job.isBehindLock = true
            dialog = nil
        }
        cancelWork()

        list = EntryList()
        notice = nil
        showWayBackIn()
    }

    /// What Enter alone opens is not called locked.
    private func showWayBackIn() {
        guard !flows.asksBeforeOpening else { return start() }
        guard !flows.access.hasCredentialFiles, let until = flows.access.unlockedUntil else {
            return showLocked("Locked")
        }
        let text: DisplayText = "The keystore stays open until \(until.words), so Enter is enough to come back."
        let locking = ExtraKey(key: "L", meaning: "ask for the passphrase again") {
            self.lockEverywhere()
            self.showWayBackIn()
        }
        dialog = .message(
            Message(
                title: "Hidden", paragraphs: [text], action: ("show the list", start), others: [locking],
                canClose: false))
        isOnlyHidden = true
    }

    /// The screen has been locked, or the machine is about to sleep.
    func lockWithSession() {
        // The agent hears the same signal, but perhaps a moment later.
        if isUnlocked || isOnlyHidden { _ = try? flows.access.keeper?.lock() }
        guard !isUnlocked else { return lock() }
        if isOnlyHidden { showWayBackIn() }
        if isWorking { locksOnceOpen = true }
        if case .field(let field) = dialog { field.clear() }
    }

    /// A code that is pasted while the app is locked is no passphrase. False if it is no code either.
    func keepUntilUnlocked(_ text: String) -> Bool {
        guard let source = CodeSource(recognising: text) else { return false }
        waitingSource = source
        notice = Notice(style: .good, text: "The code is kept.", hint: "unlock, and you will be asked about it")
        return true
    }

    /// An error before the keystore is open leads to a screen with the ways back in.
    func showFailureToOpen(_ error: any Error) {
        var ways: [ExtraKey] = []
        if !flows.access.hasCredentialFiles, let file = try? KeystoreFile.open(flows.access.path) {
            if file.slots.contains(where: \.kind.isTyped) {
                ways.append(
                    ExtraKey(key: "p", meaning: "passphrase or recovery code") {
                        self.open(self.flows.keystoreByTyping)
                    })
            }
            ways.append(
                ExtraKey(key: "R", meaning: "start over from a backup") { self.chooseBackup(then: self.startOver) })
        }
        showLocked("The keystore did not open", ways: ways)
        // That remedy says how to get to this screen.
        notice = Notice(error, without: .startOver)
    }

    private func open(_ flow: @escaping () throws -> Step<Keystore>, then done: @escaping () -> Void = {}) {
        let isFirstRun = (try? flows.access.path).map(Files.exists) == false
        let opening = {
            try flow().then { keystore in
                .work(.openingKeystore) { _ in .done((keystore, try EntryList.Content(keystore))) }
            } as Step<(Keystore, EntryList.Content)>
        }
        present(try opening()) { keystore, content in
            done()
            self.enter(keystore, content)
            if self.isUnlocked, self.dialog == nil {
                self.mentionSetup(after: isFirstRun && self.list.total == 0 ? keystore : nil)
            }
        }
    }

    private func startOver(from sealed: Backup.Sealed) {
        present(try RestoreFlow(sealed, flows: flows).startOver()) { keystore, merge, oldFile in
            self.open {
                .done(keystore)
            } then: {
                self.succeed(merge.summary, hint: oldFile.map { "the old keystore is now \($0)" } ?? "")
            }
        }
    }

    private func showLocked(_ title: DisplayText, ways: [ExtraKey] = []) {
        let place = (try? flows.access.path).map { [Fact("Keystore", "\($0)")] } ?? []
        // A narrow footer has no room for them all.
        let keys = ways.map { Fact("\(String($0.key))", $0.meaning) }
        dialog = .message(
            Message(
                title: title, facts: place + keys, action: ("unlock", { self.start() }), others: ways, canClose: false))
    }

    /// `tiqr-client lock` also locks an app that a remembered key keeps open.
    private func followAgent() {
        guard !flows.access.hasCredentialFiles, !followsAgent, flows.access.unlockedUntil != nil else { return }
        followsAgent = true
        // Made and used on this thread. The other one only hands it back.
        nonisolated(unsafe) let keyHasGone = {
            self.followsAgent = false
            if self.isOnlyHidden { self.showWayBackIn() } else if !self.isWorking { self.lock() }
        }
        flows.access.keeper?.whenLocked { [worker] in worker.report(keyHasGone) }
    }

    private func enter(_ keystore: Keystore, _ content: EntryList.Content) {
        session.hold(keystore, id: Self.keystoreID, seconds: idleSeconds)
        isUnlocked = true
        guard !locksOnceOpen else { return lockEverywhere() }
        followAgent()
        followChanges(of: keystore)
        list.replace(with: content)
        if watchesWhenUnlocked { toggleWatching() }
        guard list.damaged > 0 else { return }
        notice = Notice(
            style: .bad,
            text: .counted(
                list.damaged, one: "1 damaged record was skipped.",
                many: "\(list.damaged) damaged records were skipped."),
            hint: "tiqr-client recover mends it from the safety copy")
    }
}
