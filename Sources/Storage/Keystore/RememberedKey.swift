import Cryptography

/// A master key on its way to or from the agent. It opens records, but proves nothing about who is there.
package struct RememberedKey: Sendable {
    package static let length: Int = 32

    /// The master key's own id, so that it never opens another keystore or outlasts a change of key.
    package let id: String
    package let secret: SecretBytes

    package init(id: String, secret: SecretBytes) {
        self.id = id
        self.secret = secret
    }
}

extension KeystoreFile {
    package var keyID: String { header.keyID }

    /// Nil if it is not this keystore's key.
    package func unlock(with key: RememberedKey) throws -> Keystore? {
        try MasterKey(key.secret, header: header).map {
            Keystore(file: self, access: .init(master: $0, slots: slots, openers: [], proofs: []))
        }
    }
}

extension Keystore {
    package var rememberedKey: RememberedKey {
        access.withLock { RememberedKey(id: $0.master.header.keyID, secret: $0.master.secret) }
    }
}
