import Cryptography
import Encodings

/// What `tiqr-tpm` is asked. It follows the TCTI string.
package enum TPMRequest: MessagePart {
    case status
    case seal(secret: SecretBytes, authorization: SecretBytes?)
    case sealWithCounter(secret: SecretBytes, authorization: SecretBytes)
    case release(blob: Bytes)
    case check(blob: Bytes)
    case unseal(blob: Bytes, authorization: SecretBytes?)

    /// How many wrong PINs in a row block a slot that has its own counter.
    package static let mostWrongPINs: Int = 10

    private enum Kind: Int, MessagePart {
        case status
        case seal
        case sealWithCounter
        case release
        case check
        case unseal
    }

    package func append(to message: inout Message) throws {
        switch self {
        case .status: try message.append(Kind.status)
        case .seal(let secret, let authorization): try message.append(Kind.seal, secret, authorization)
        case .sealWithCounter(let secret, let authorization):
            try message.append(Kind.sealWithCounter, secret, authorization)
        case .release(let blob): try message.append(Kind.release, blob)
        case .check(let blob): try message.append(Kind.check, blob)
        case .unseal(let blob, let authorization): try message.append(Kind.unseal, blob, authorization)
        }
    }

    package static func taken(from message: inout Message) throws -> TPMRequest {
        switch try message.take(Kind.self) {
        case .status: .status
        case .seal: try .seal(secret: message.take(), authorization: message.take(SecretBytes?.self))
        case .sealWithCounter: try .sealWithCounter(secret: message.take(), authorization: message.take())
        case .release: try .release(blob: message.take())
        case .check: try .check(blob: message.take())
        case .unseal: try .unseal(blob: message.take(), authorization: message.take(SecretBytes?.self))
        }
    }
}

/// The TPM's defence against guessing, for a PIN with no counter of its own. Disk encryption shares it.
package struct TPMStatus: Sendable, Equatable, MessagePart {
    package let attemptsLeft: Int
    package let isLockedOut: Bool
    /// A spent attempt comes back after this long. The TPM does not tell how much of it has passed.
    package let recoverySeconds: Int
    /// No lockout password is set, so whoever reaches the TPM can guess without limit.
    package let canLockoutBeReset: Bool

    package init(attemptsLeft: Int, isLockedOut: Bool, recoverySeconds: Int, canLockoutBeReset: Bool) {
        self.attemptsLeft = attemptsLeft
        self.isLockedOut = isLockedOut
        self.recoverySeconds = recoverySeconds
        self.canLockoutBeReset = canLockoutBeReset
    }

    package func append(to message: inout Message) throws {
        try message.append(attemptsLeft, isLockedOut, recoverySeconds, canLockoutBeReset)
    }

    package static func taken(from message: inout Message) throws -> TPMStatus {
        try TPMStatus(
            attemptsLeft: message.take(), isLockedOut: message.take(), recoverySeconds: message.take(),
            canLockoutBeReset: message.take())
    }
}
