import Cryptography
import Encodings

/// What `tiqr-fido2` is asked.
package enum SecurityKeyRequest: MessagePart {
    /// Without a path, every key that is plugged in is considered.
    case find(path: String?, credential: Bytes?, withPIN: Bool)
    case makeCredential(path: String, pin: SecretBytes?)
    case secret(path: String, credential: Bytes, salt: Bytes, pin: SecretBytes?)

    /// How long a key waits for a touch.
    package static let touchSeconds: Int = 30

    private enum Kind: Int, MessagePart {
        case find
        case makeCredential
        case secret
    }

    package func append(to message: inout Message) throws {
        switch self {
        case .find(let path, let credential, let withPIN): try message.append(Kind.find, path, credential, withPIN)
        case .makeCredential(let path, let pin): try message.append(Kind.makeCredential, path, pin)
        case .secret(let path, let credential, let salt, let pin):
            try message.append(Kind.secret, path, credential, salt, pin)
        }
    }

    package static func taken(from message: inout Message) throws -> SecurityKeyRequest {
        switch try message.take(Kind.self) {
        case .find:
            try .find(path: message.take(String?.self), credential: message.take(Bytes?.self), withPIN: message.take())
        case .makeCredential: try .makeCredential(path: message.take(), pin: message.take(SecretBytes?.self))
        case .secret:
            try .secret(
                path: message.take(), credential: message.take(), salt: message.take(),
                pin: message.take(SecretBytes?.self))
        }
    }
}

/// The answer to `find`.
package struct FoundKey: Sendable, MessagePart {
    package let path: String
    package let hasPIN: Bool
    package let attemptsLeft: Int?

    package init(path: String, hasPIN: Bool, attemptsLeft: Int?) {
        self.path = path
        self.hasPIN = hasPIN
        self.attemptsLeft = attemptsLeft
    }

    package func append(to message: inout Message) throws { try message.append(path, hasPIN, attemptsLeft) }

    package static func taken(from message: inout Message) throws -> FoundKey {
        try FoundKey(path: message.take(), hasPIN: message.take(), attemptsLeft: message.take(Int?.self))
    }
}
