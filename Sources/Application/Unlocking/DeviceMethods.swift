import Cryptography
import Devices
import Encodings
import Keystore
import POSIX

/// What the slot of a TPM or security key keeps: one byte that says how it takes a PIN, then the device's own data.
package struct DeviceData {
    enum PINUse: UInt8 {
        case none = 0
        /// White space around the PIN is part of it. No new TPM slot is of this kind.
        case asTyped = 1
        case trimmed = 2
        case trimmedWithOwnCounter = 3
    }

    let pinUse: PINUse
    package let handle: Bytes

    init(pinUse: PINUse, handle: Bytes) {
        self.pinUse = pinUse
        self.handle = handle
    }

    package init(_ parameters: Slot.Parameters) {
        self.init(
            pinUse: parameters.deviceData.first.flatMap(PINUse.init) ?? .none,
            handle: Bytes(parameters.deviceData.dropFirst()))
    }

    package var takesPIN: Bool { pinUse != .none }

    var encoded: Bytes { [pinUse.rawValue] + handle }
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
            salt: salt, deviceData: DeviceData(pinUse: pin == nil ? .none : .asTyped, handle: credential).encoded)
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
