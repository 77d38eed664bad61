import Authenticator
import Cryptography
import Keystore
import Support

/// The first run, unlocking and locking.
extension App {
    func start(usingCache: Bool = true) {
        let vault = services.vault
        run("Opening the keystore") { _ -> (Vault.Access, EntryList.Content?) in
            var access = try vault.access(usingCache: usingCache)
            if case .missing = access, vault.hasCredentialFiles { access = .open(try vault.create()) }
            guard case .open(let keystore) = access else { return (access, nil) }
            return (access, try EntryList.Content(keystore))
        } then: { access, content in
            switch access {
            case .open(let keystore): content.map { self.enter(keystore, $0) }
            case .needsPassphrase(let file): self.askPassphrase(of: file)
            case .missing: self.welcome()
            }
        } failed: { failure in
            self.showLocked("The keystore did not open")
            self.notice = Notice(failure)
        }
    }

    /// Forgets the key and everything that was read with it.
    func lock(clearingCache: Bool) {
        guard let file = keystore?.file else { return }
        if case .working(let job) = dialog { job.cancellation.cancel() }
        if clearingCache { _ = try? file.clearCache() }
        watching?.cancel()
        (keystore, list, notice, watching, waitingOffers) = (nil, EntryList(), nil, nil, [])
        if services.vault.hasCredentialFiles || !file.has(.passphrase) {
            showLocked("Locked")
        } else {
            start(usingCache: false)
        }
    }

    private func showLocked(_ title: DisplayText) {
        dialog = .message(
            Message(
                title: title, facts: [Approval.Fact("Keystore", "\(services.vault.path)")],
                action: ("unlock", { self.start(usingCache: self.services.vault.hasCredentialFiles) }), canClose: false)
        )
    }

    private func askPassphrase(of file: KeystoreFile) {
        let field = Field("Locked", label: "Passphrase", explanation: ["Unlock \(file.path)"], isSecret: true) {
            passphrase in
            self.open("Unlocking", retry: { self.askPassphrase(of: file) }) {
                try file.unlock(with: [.passphrase(passphrase)])
            }
        }
        field.canClose = false
        dialog = .field(field)
    }

    private func welcome() {
        let vault = services.vault
        let explanation: [DisplayText] = [
            "tiqr-client approves Tiqr logins (SURFsecureID, eduID, privacyIDEA) as the phone app does.",
            "First choose a passphrase for the keystore that will hold your secrets. It cannot be recovered if you forget it.",
            "The keystore will be \(vault.path)",
        ]
        askNewSecret("passphrase", title: "Welcome", explanation: explanation) { passphrase in
            self.open("Creating the keystore", retry: { self.start() }) { try vault.create(passphrase: passphrase) }
        }
    }

    private func open(
        _ title: DisplayText, retry: @escaping () -> Void, _ unlock: @escaping @Sendable () throws -> Keystore
    ) {
        run(title) { _ in
            let keystore = try unlock()
            return (keystore, try EntryList.Content(keystore))
        } then: { keystore, content in
            self.enter(keystore, content)
        } failed: { failure in
            retry()
            self.notice = Notice(failure)
        }
    }

    private func enter(_ keystore: Keystore, _ content: EntryList.Content) {
        self.keystore = keystore
        list.replace(with: content)
        guard list.damaged > 0 else { return }
        notice = Notice(
            style: .bad, text: "\(list.damaged, "damaged record was", "damaged records were") skipped.",
            hint: "R restores a backup; tiqr-client doctor says more")
    }
}
