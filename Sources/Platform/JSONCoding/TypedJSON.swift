import Encodings
import FoundationEssentials

extension Decodable {
    /// Reads JSON in UTF-8. A byte order mark is ignored.
    package init(decodingJSON text: some RandomAccessCollection<UInt8>) throws {
        self = try JSONDecoder().decode(Self.self, from: Data(text))
    }
}

extension Encodable {
    /// For stored records. Output uses `jsonBytes`, which keeps the members' order and escapes bidi characters.
    package func encodedAsJSON() throws -> Bytes {
        let encoder = JSONEncoder()
        encoder.outputFormatting = .withoutEscapingSlashes
        return Bytes(try encoder.encode(self))
    }
}

/// A member that servers give as a string or as a number. Anything else counts as absent.
package struct LenientText: Decodable, Sendable {
    package let text: String?

    package init(from decoder: any Decoder) throws {
        let value = try decoder.singleValueContainer()
        text = (try? value.decode(String.self)) ?? (try? value.decode(Decimal.self))?.description
    }
}

/// A member that counts as absent if it has another shape.
package struct Lenient<Value: Decodable>: Decodable {
    package let value: Value?

    package init(from decoder: any Decoder) { value = try? Value(from: decoder) }
}
