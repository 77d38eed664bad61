import Cryptography
import DeviceMessages
import Encodings
import POSIX

/// A FIDO2 security key that is plugged in, reached through `tiqr-fido2`. Its calls throw `DeviceError` or `Cancelled`.
package struct SecurityKey: Sendable {
    package static let touchSeconds: Int = SecurityKeyRequest.touchSeconds
    package static let saltSize: Int = 32

    /// For all that needs no touch.
    private static let deadlineSeconds: Int = 10
    /// WebAuthn's bounds for a credential id.
    private static let credentialSizes: ClosedRange<Int> = 1...1023
    /// CTAP 2.1, section 6.5.1.
    private static let pinSizes: ClosedRange<Int> = 4...63

    package let path: String
    package let hasPIN: Bool
    /// As they were when the key was found. Nil without a PIN, or if the key does not tell.
    package let attemptsLeft: Int?

    /// The key that holds the credential, or for nil the one to enrol. It needs no touch and no PIN.
    ///
    /// - Parameter withPIN: Whether a PIN will follow. A key with `alwaysUv` does not say what it holds without one, and
    ///   is then taken on trust if no other key fits.
    package static func find(holding credential: Bytes?, withPIN: Bool = false, cancellation: Cancellation?) throws
        -> SecurityKey
    {
        let request = try SecurityKeyRequest.find(
            path: Environment.path("TIQR_FIDO2_DEVICE"), credential: credential.map(plausible(credential:)),
            withPIN: withPIN)
        let found: FoundKey = try Device.securityKey.ask(Message(request), seconds: deadlineSeconds, cancellation)
        return SecurityKey(path: found.path, hasPIN: found.hasPIN, attemptsLeft: found.attemptsLeft)
    }

    /// Waits for a touch. The key stores nothing: the credential is in the id that is returned.
    package func makeCredential(pin: SecretBytes?, cancellation: Cancellation?) throws -> Bytes {
        try askWithTouch(.makeCredential(path: path, pin: pin.map(plausible(pin:))), cancellation)
    }

    /// Waits for a touch, and gives 32 bytes. They differ with and without the PIN, so a slot records which it used.
    package func secret(
        credential: Bytes, salt: Bytes, pin: SecretBytes?, cancellation: Cancellation?
    ) throws -> SecretBytes {
        guard salt.count == Self.saltSize else { throw DeviceError.damagedBlob(.securityKey) }
        let request = try SecurityKeyRequest.secret(
            path: path, credential: Self.plausible(credential: credential), salt: salt, pin: pin.map(plausible(pin:)))
        return try askWithTouch(request, cancellation)
    }

    private static func plausible(credential: Bytes) throws -> Bytes {
        guard credentialSizes.contains(credential.count) else { throw DeviceError.damagedBlob(.securityKey) }
        return credential
    }

    /// No attempt is spent on what cannot be a PIN.
    private func plausible(pin: SecretBytes) throws -> SecretBytes {
        guard Self.pinSizes.contains(pin.count), pin.read({ !$0.contains(0) }) else {
            throw DeviceError.wrongPIN(.securityKey, attemptsLeft: attemptsLeft)
        }
        return pin
    }

    private func askWithTouch<Answer: MessagePart>(
        _ request: SecurityKeyRequest, _ cancellation: Cancellation?
    ) throws -> Answer {
        try Device.securityKey.ask(Message(request), seconds: Self.deadlineSeconds + Self.touchSeconds, cancellation)
    }
}
