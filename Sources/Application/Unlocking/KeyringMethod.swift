import Cryptography
import Desktop
import Encodings
import Keystore
import POSIX
import Product

/// A random key in the desktop's login keyring. The slot keeps the id of its item there.
package struct KeyringMethod: UnlockMethod {
    package var keyring: LoginKeyring = LoginKeyring()
    package var mayPrompt: Bool = false
    package var cancellation: Cancellation?
    private let item: Bytes

    /// For a new slot.
    package init() { item = Random.bytes(16) }

    package init(of slot: Slot) { item = slot.parameters.deviceData }

    package var kind: Slot.Kind { .keyring }
    package var name: String? { Environment.hostName }

    /// Whether this machine's keyring has the item.
    package var isHere: Bool {
        (try? keyring.secret(id: Hex.encode(item), mayPrompt: mayPrompt, cancellation: cancellation)) != nil
    }

    package func newKey(salt: Bytes) throws -> (key: SecretBytes, parameters: Slot.Parameters) {
        let secret = try SecretBytes.random(count: 32)
        try keyring.store(secret, id: Hex.encode(item), label: Product.name, cancellation: cancellation)
        return (try Self.key(from: secret, salt: salt), Slot.Parameters(salt: salt, deviceData: item))
    }

    package func key(for parameters: Slot.Parameters) throws -> SecretBytes {
        let secret = try keyring.secret(id: Hex.encode(item), mayPrompt: mayPrompt, cancellation: cancellation)
        return try Self.key(from: secret, salt: parameters.salt)
    }

    package func mayOpen(_ slot: Slot) -> Bool { slot.kind == kind && slot.parameters.deviceData == item }

    package func refusal(by file: KeystoreFile) -> any Error { SlotError.otherKey(kind) }

    /// Best effort. Without the item, old copies of the keystore no longer open this way either.
    package func forget() { keyring.delete(id: Hex.encode(item)) }

    private static func key(from secret: SecretBytes, salt: Bytes) throws -> SecretBytes {
        try KeyDerivation.hkdf(secret, salt: salt, info: "tiqr-client keyring")
    }
}
