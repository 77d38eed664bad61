import Cryptography
import Devices
import Encodings
import Keystore
import POSIX

/// What the slot of a TPM or security key keeps: one byte that says whether it takes a PIN, then the device's own data.
package struct DeviceData {
    package let takesPIN: Bool
    package let handle: Bytes

    init(takesPIN: Bool, handle: Bytes) {
        self.takesPIN = takesPIN
        self.handle = handle
    }

    package init(_ parameters: Slot.Parameters) {
        self.init(takesPIN: parameters.deviceData.first == 1, handle: Bytes(parameters.deviceData.dropFirst()))
    }

    var encoded: Bytes { [takesPIN ? 1 : 0] + handle }
}

/// A random key that only this machine's TPM unseals.
package struct TPMMethod: UnlockMethod {
    /// Nil for a new one.
    var slot: Slot?
    let pin: SecretBytes?
    let cancellation: Cancellation

    package init(slot: Slot? = nil, pin: SecretBytes?, cancellation: Cancellation) {
        self.slot = slot
        self.pin = pin
        self.cancellation = cancellation
    }

    package var kind: Slot.Kind { .tpm }
    package var name: String? { Environment.hostName }

    package func newKey(salt: Bytes) throws -> (key: SecretBytes, parameters: Slot.Parameters) {
        let secret = try SecretBytes.random(count: 32)
        var blob = Bytes()
        let key = try slotKey(salt: salt) { authorization in
            blob = try TPM().seal(secret, authorization: authorization, cancellation: cancellation)
            return secret
        }
        return (key, Slot.Parameters(salt: salt, deviceData: DeviceData(takesPIN: pin != nil, handle: blob).encoded))
    }

    package func key(for parameters: Slot.Parameters) throws -> SecretBytes {
        try slotKey(salt: parameters.salt) { authorization in
            try TPM().unseal(DeviceData(parameters).handle, authorization: authorization, cancellation: cancellation)
        }
    }

    package func mayOpen(_ candidate: Slot) -> Bool { candidate == slot }

    package func refusal(by file: KeystoreFile) -> any Error { SlotError.otherKey(kind) }

    /// The PIN goes into the key too, so that whoever breaks the chip still has to search for it.
    private func slotKey(salt: Bytes, secret: (_ authorization: SecretBytes?) throws -> SecretBytes) throws
        -> SecretBytes
    {
        let stretched = try pin.map { try Argon2id.light.derive(from: $0, salt: salt) }
        let sealed = try secret(stretched.map { try KeyDerivation.hkdf($0, salt: salt, info: "tiqr-client tpm pin") })
        return try KeyDerivation.hkdf(stretched.map(sealed.followed) ?? sealed, salt: salt, info: "tiqr-client tpm")
    }
}

/// The `hmac-secret` of a credential on a FIDO2 security key.
package struct SecurityKeyMethod: UnlockMethod {
    /// Nil for a new one.
    var slot: Slot?
    let device: SecurityKey
    let pin: SecretBytes?
    let cancellation: Cancellation

    package init(slot: Slot? = nil, device: SecurityKey, pin: SecretBytes?, cancellation: Cancellation) {
        self.slot = slot
        self.device = device
        self.pin = pin
        self.cancellation = cancellation
    }

    package var kind: Slot.Kind { .securityKey }
    package var name: String? { nil }

    /// It takes two touches.
    package func newKey(salt: Bytes) throws -> (key: SecretBytes, parameters: Slot.Parameters) {
        let credential = try device.makeCredential(pin: pin, cancellation: cancellation)
        let parameters = Slot.Parameters(
            salt: salt, deviceData: DeviceData(takesPIN: pin != nil, handle: credential).encoded)
        return (try key(for: parameters), parameters)
    }

    package func key(for parameters: Slot.Parameters) throws -> SecretBytes {
        let secret = try device.secret(
            credential: DeviceData(parameters).handle, salt: HashFunction.sha256.hash(parameters.salt), pin: pin,
            cancellation: cancellation)
        return try KeyDerivation.hkdf(secret, salt: parameters.salt, info: "tiqr-client fido2")
    }

    package func mayOpen(_ candidate: Slot) -> Bool { candidate == slot }

    package func refusal(by file: KeystoreFile) -> any Error { SlotError.otherKey(kind) }
}
