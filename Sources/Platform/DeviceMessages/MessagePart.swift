import Cryptography
import Encodings
import Failures

/// A value that travels as one or more fields of a `Message`.
package protocol MessagePart {
    func append(to message: inout Message) throws
    static func taken(from message: inout Message) throws -> Self
}

extension SecretBytes: MessagePart {
    package func append(to message: inout Message) { message.appendField(self) }

    package static func taken(from message: inout Message) throws -> SecretBytes { try message.takeField() }
}

extension Bytes: MessagePart {
    package func append(to message: inout Message) throws { message.appendField(try SecretBytes(self)) }

    package static func taken(from message: inout Message) throws -> Bytes {
        try message.takeField().read { Bytes($0) }
    }
}

extension String: MessagePart {
    package func append(to message: inout Message) throws { try message.append(bytes) }

    package static func taken(from message: inout Message) throws -> String {
        String(lossy: try message.take(Bytes.self))
    }
}

extension Int: MessagePart {
    package func append(to message: inout Message) throws { try message.append(String(self)) }

    package static func taken(from message: inout Message) throws -> Int {
        guard let number = Int(digits: try message.take(Bytes.self)) else {
            throw Fault("a device message lacks a number")
        }
        return number
    }
}

extension Bool: MessagePart {
    package func append(to message: inout Message) throws { try message.append(self ? 1 : 0) }

    package static func taken(from message: inout Message) throws -> Bool { try message.take(Int.self) != 0 }
}

extension Optional: MessagePart where Wrapped: MessagePart {
    package func append(to message: inout Message) throws {
        try message.append(self != nil)
        try self?.append(to: &message)
    }

    package static func taken(from message: inout Message) throws -> Wrapped? {
        try message.take(Bool.self) ? message.take(Wrapped.self) : nil
    }
}

extension MessagePart where Self: RawRepresentable<Int> {
    package func append(to message: inout Message) throws { try message.append(rawValue) }

    package static func taken(from message: inout Message) throws -> Self {
        guard let known = Self(rawValue: try message.take()) else {
            throw Fault("a device message has an unknown case")
        }
        return known
    }
}
