import Authenticator
import Keystore
import SafeText
import Wording

/// The first run, unlocking and locking.
extension App {
    func start() { open { try self.flows.keystoreCreatingIfMissing(offeringChoice: true) } }

    /// Forgets the key and everything that was read with it.
    func lock(clearingCache: Bool) {
        guard let file = keystore?.file else { return }
        if case .working(let job) = dialog, job.changesThings {
            job.isBehindLock = true
            dialog = nil
        }
        cancelWork()
        if clearingCache { _ = try? file.clearCache() }
        keystore = nil
        list = EntryList()
        notice = nil
        if flows.asksBeforeOpening { start() } else { showLocked("Locked") }
    }

    /// The screen has been locked, or the machine is about to sleep.
    func lockWithSession() {
        guard !isUnlocked else { return lock(clearingCache: false) }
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
        let opening = {
            try flow().then { keystore in
                .work(.openingKeystore) { _ in .done((keystore, try EntryList.Content(keystore))) }
            } as Step<(Keystore, EntryList.Content)>
        }
        present(try opening()) { keystore, content in
            done()
            self.enter(keystore, content)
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

    private func enter(_ keystore: Keystore, _ content: EntryList.Content) {
        self.keystore = keystore
        guard !locksOnceOpen else { return lock(clearingCache: true) }
        list.replace(with: content)
        if watchesWhenUnlocked { toggleWatching() }
        guard list.damaged > 0 else { return }
        notice = Notice(
            style: .bad,
            text: .counted(
                list.damaged, one: "1 damaged record was skipped.",
                many: "\(list.damaged) damaged records were skipped."),
            hint: "R restores a backup; tiqr-client doctor says more")
    }
}
