import Cryptography
import Failures
import Keystore

/// A new key, from before anyone has seen its public half until a server has answered.
///
/// It stays in memory all that time, since the keystore's file may be replaced while it is on its way.
package struct PendingKey: Sendable {
    package let key: SigningKey
    private let scalar: SecretBytes
    private let keystore: Keystore

    /// Stores the key.
    package init(_ key: SigningKey, pair: CurvePrivateKey, in keystore: Keystore) throws {
        self.key = key
        self.keystore = keystore
        scalar = pair.scalar
        try keystore.write { try $0.putFirst(key.record, secret: scalar) }
    }

    /// The server has the key, or may have.
    package func keep() throws(KeyError) {
        let place = keystore.keep(key.record, secret: scalar)
        guard place == .inKeystore else { throw .keystoreReplaced(place) }
    }
}

package enum KeyError: CodedError {
    case keystoreReplaced(Rescue)
    case noKeyFits(user: String?, reference: String?)
    case severalUsersFit([SigningKey])

    package var code: FailureCode {
        switch self {
        case .keystoreReplaced: .keystoreUnwritable
        case .noKeyFits: .unknownIdentity
        case .severalUsersFit: .ambiguousIdentity
        }
    }
}
