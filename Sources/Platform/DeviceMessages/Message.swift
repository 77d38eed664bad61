import Cryptography
import Encodings
import Failures

/// What the client and a device's helper send each other: fields, each after its length in two bytes.
///
/// Any field may be a secret, so all stay in guarded memory. Both ends are of one release, so it has no version.
package struct Message {
    package static let sizeLimit: Int = 8 << 10
    private static let lengthSize: Int = 2

    private var fields: [SecretBytes] = []

    package init(_ parts: any MessagePart...) throws { try append(contentsOf: parts) }

    package init(decoding encoded: SecretBytes) throws {
        try encoded.read { buffer in
            var rest = buffer[...]
            while !rest.isEmpty {
                guard let length = rest.bigEndian(UInt16.self).map(Int.init), length <= rest.count - Self.lengthSize
                else { throw Fault("a device message is cut off") }
                rest = rest.dropFirst(Self.lengthSize)
                fields.append(try SecretBytes(copying: UnsafeRawBufferPointer(rebasing: rest.prefix(length))))
                rest = rest.dropFirst(length)
            }
        }
    }

    package func encoded() throws -> SecretBytes {
        let size = fields.reduce(0) { $0 + Self.lengthSize + $1.count }
        guard size <= Self.sizeLimit else { throw Fault("a device message is too large") }
        return try SecretBytes(count: size) { buffer in
            var rest = buffer[...]
            for field in fields {
                rest.copyBytes(from: UInt16(clamping: field.count).bigEndianBytes)
                rest = rest.dropFirst(Self.lengthSize)
                field.read { UnsafeMutableRawBufferPointer(rebasing: rest).copyMemory(from: $0) }
                rest = rest.dropFirst(field.count)
            }
        }
    }

    /// Removes the first part.
    package mutating func take<Part: MessagePart>(_: Part.Type = Part.self) throws -> Part {
        try Part.taken(from: &self)
    }

    mutating func append(_ parts: any MessagePart...) throws { try append(contentsOf: parts) }

    mutating func appendField(_ field: SecretBytes) { fields.append(field) }

    mutating func takeField() throws -> SecretBytes {
        guard !fields.isEmpty else { throw Fault("a device message lacks a field") }
        return fields.removeFirst()
    }

    private mutating func append(contentsOf parts: [any MessagePart]) throws {
        for part in parts { try part.append(to: &self) }
    }
}
