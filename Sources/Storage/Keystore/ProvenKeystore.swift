/// A keystore that was opened by a credential which was given in this run.
///
/// Whoever finds a shell or the app unlocked must not be able to leave with a lasting way in. So changing the slots and
/// making a backup are methods of this type only.
package struct ProvenKeystore: Sendable {
    package let keystore: Keystore

    /// Nil if a remembered key opened it, or a slot that any of the user's programs can open.
    package init?(_ keystore: Keystore) {
        guard !keystore.proofs.isEmpty else { return nil }
        self.keystore = keystore
    }

    fileprivate init(openedByCredential keystore: Keystore) { self.keystore = keystore }

    var master: MasterKey { keystore.master }
    var proofs: [Keystore.Opener] { keystore.proofs }
}

extension KeystoreFile {
    package func prove(with method: any UnlockMethod) throws -> ProvenKeystore {
        ProvenKeystore(openedByCredential: try unlock(with: [method]))
    }
}
