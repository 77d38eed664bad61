import Failures
import Keystore
import POSIX
import Synchronization
import Unlocking

/// Getting an open keystore: by the files that were named, or else by a remembered key, or else by an `UnlockFlow`.
extension Flows {
    /// Nil if there is no keystore.
    package func existingKeystore() -> Step<Keystore?> { keystore(for: .use) }

    package func requiredKeystore() throws -> Step<Keystore> { try requiredKeystore(for: .use) }

    /// - Parameter offeringChoice: Whether a first run may choose among this machine's ways to unlock.
    package func keystoreCreatingIfMissing(offeringChoice: Bool = false) throws -> Step<Keystore> {
        try existingKeystore().then {
            try $0.map(Step.done) ?? createKeystore(sharing: true, offeringChoice: offeringChoice)
        }
    }

    /// Asks for a credential even where the keystore is open or would open by itself.
    package func provenKeystore() throws -> Step<ProvenKeystore> { try provenKeystore(for: .change) }

    /// For `rekey`, which keeps only the slot that opened it.
    package func keystoreOpenedWithoutDevice() throws -> Step<ProvenKeystore> {
        try provenKeystore(for: .portableProof)
    }

    /// Keeps the keystore unlocked for so long. A remembered key cannot renew itself, or it would never have to end.
    package func unlock(seconds: Int) throws -> Step<Timestamp> {
        var flows = self
        flows.unlockOptions.rememberSeconds = nil
        return try flows.provenKeystore(for: .remember).then { proven in
            guard let keeper = access.keeper else { throw AccessError.noAgent }
            return .done(try keeper.keep(proven.keystore.rememberedKey, seconds: seconds))
        }
    }

    /// Goes straight to the prompt, for when another way keeps failing.
    package func keystoreByTyping() throws -> Step<Keystore> {
        guard let file = try KeystoreFile.open(access.path) else { throw AccessError.noKeystore(path: try access.path) }
        return try UnlockFlow(file, for: .use, flows: self).prompt().then(catchUp)
    }

    /// Nil if there is none. It throws `lockedDuringCheck` rather than ask anything.
    package func keystoreWithoutAsking() throws -> Keystore? {
        var step = keystore(for: .look)
        while case .work(_, let work) = step { step = try work(Cancellation()) }
        guard case .done(let keystore) = step else { throw AccessError.lockedDuringCheck }
        return keystore
    }

    /// Nil unless a file or a remembered key opens it, with nothing to ask or to warn of.
    package func keystoreOpeningAtOnce() throws -> Keystore? {
        guard case .work(_, let open) = existingKeystore(), case .done(let keystore) = try open(Cancellation()) else {
            return nil
        }
        return keystore
    }

    /// Whether opening it would start with a prompt, so that a lock screen can show that at once.
    package var asksBeforeOpening: Bool {
        guard !access.hasCredentialFiles, access.unlockedUntil == nil, let file = try? KeystoreFile.open(access.path)
        else { return false }
        return UnlockFlow(file, for: .use, flows: self).startsWithPrompt
    }

    func passphrase(from command: PassphraseCommand, _ cancellation: Cancellation) throws -> Passphrase {
        Passphrase(
            try command.firstLine(seconds: unlockOptions.patienceSeconds, mayAsk: attendance.canAsk, cancellation))
    }

    /// Has the key remembered after something was typed, if the user has asked for that. It never shortens an `unlock`.
    func remembering(_ unlock: () throws -> Keystore) throws -> Step<Keystore> {
        let keystore = try unlock()
        let key = keystore.rememberedKey
        guard let seconds = unlockOptions.rememberSeconds, let keeper = access.keeper,
            keeper.key(id: key.id)?.until.seconds ?? 0 < now().seconds + seconds
        else { return .done(keystore) }
        do { _ = try keeper.keep(key, seconds: seconds) } catch {
            return .warn(.wayDoesNotWork(error)) { .done(keystore) }
        }
        return .done(keystore)
    }

    private func provenKeystore(for purpose: UnlockFlow.Purpose) throws -> Step<ProvenKeystore> {
        try requiredKeystore(for: purpose).then(Self.proof)
    }

    private func keystore(for purpose: UnlockFlow.Purpose) -> Step<Keystore?> {
        if let opened, purpose == .use || (purpose == .change && proven != nil) { return .done(opened) }
        return .work(.openingKeystore) { _ in
            let isPassive = isPassive || purpose == .look
            let inspection = Inspection(of: try access.path, isPassive: isPassive)
            let asItIs: Step<Keystore?>.Next = { try open(inspection, for: purpose) }
            guard let trouble = inspection.trouble, !isPassive else { return try asItIs() }
            // A script that has deleted or swapped its keystore has meant to.
            guard attendance.asksAboutSlips else {
                return .warn(.copyHasMore(trouble, keystore: inspection.path), asItIs)
            }
            let recovery: Step<Keystore?>.Next = {
                try RecoveryFlow(flows: self).start().then { recovered in
                    // What needs proof opens it anew.
                    purpose == .use ? try catchUp(recovered.keystore).then { .done($0) } : keystore(for: purpose)
                }
            }
            return .ask(.recover(trouble, keystore: inspection.path), yes: recovery, others: [.no: asItIs])
        }
    }

    func unlock(_ file: KeystoreFile, for purpose: UnlockFlow.Purpose) throws -> Step<Keystore> {
        let unlocked = try access.unlock(file, usingRememberedKey: purpose == .use || purpose == .look)
        return try unlocked.map(Step.done) ?? UnlockFlow(file, for: purpose, flows: self).next()
    }

    /// Creating it is proof enough.
    package func provenKeystoreCreatingIfMissing(under way: NewWay? = nil) throws -> Step<ProvenKeystore> {
        try keystore(for: .change).then {
            try $0.map(Step.done)
                ?? createKeystore(sharing: true, offeringChoice: attendance.asksAboutSlips, under: way)
        }.then(Self.proof)
    }

    private static func proof(of keystore: Keystore) throws -> Step<ProvenKeystore> {
        guard let proven = ProvenKeystore(keystore) else { throw Fault("the keystore opened without a credential") }
        return .done(proven)
    }

    private func open(_ inspection: Inspection, for purpose: UnlockFlow.Purpose) throws -> Step<Keystore?> {
        guard let file = try inspection.file.get() else { return .done(nil) }
        return try unlock(file, for: purpose).then { keystore in
            // Unlocking may have changed the master key.
            opened?.follow(keystore)
            keystore.keepUp(after: inspection)
            return try purpose == .look ? .done(keystore) : catchUp(keystore).then { .done($0) }
        }
    }

    private func requiredKeystore(for purpose: UnlockFlow.Purpose) throws -> Step<Keystore> {
        try keystore(for: purpose).then { keystore in
            guard let keystore else { throw AccessError.noKeystore(path: try access.path) }
            return .done(keystore)
        }
    }
}
