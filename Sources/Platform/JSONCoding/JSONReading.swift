import Encodings
import FoundationEssentials
import Synchronization

/// The text is not JSON, or is nested too deeply.
package struct MalformedJSON: Error {}

extension JSON {
    /// Reads a document of any shape. Every member is kept, in the order of the text.
    package init(parsing text: Bytes) throws(MalformedJSON) {
        let decoder = JSONDecoder()
        let namesRead = Atomic(0)
        decoder.keyDecodingStrategy = .custom { path in
            NumberedName(number: namesRead.add(1, ordering: .relaxed).newValue, name: path.last?.stringValue ?? "")
        }
        let budget = NestingBudget(documentBytes: text.count)
        do { self = try decoder.decode(Document.self, from: Data(text.trimmed), configuration: budget).json } catch {
            throw MalformedJSON()
        }
    }
}

/// Limits the time that a deeply nested document takes.
///
/// `JSONDecoder` tells a value's type only by failing to decode it as another, and each failure costs the square of
/// the depth. So one value may lie 512 arrays deep, but a thousand values at that depth are refused.
private struct NestingBudget {
    private var left: Int

    init(documentBytes: Int) { left = 50_000_000 + 16 * documentBytes }

    mutating func payForValue(atDepth depth: Int) throws {
        left -= depth * depth
        guard left >= 0 else { throw MalformedJSON() }
    }
}

/// A member's name with its place in the text: `{"b":0,"a":0,"a":0}` has the keys `1 b`, `2 a` and `3 a`.
///
/// `JSONDecoder` keeps members in a dictionary. Without the number that would lose their order, and merge names that
/// are repeated or differ only in Unicode normalisation.
private struct NumberedName: CodingKey {
    let number: Int
    let name: String

    init(number: Int, name: String) {
        self.number = number
        self.name = name
    }

    init?(stringValue: String) {
        guard case (let digits, let name?) = stringValue.bytes.cut(at: " "), let number = Int(digits: digits) else {
            return nil
        }
        self.init(number: number, name: String(lossy: name))
    }

    init?(intValue: Int) { nil }

    var stringValue: String { "\(number) \(name)" }
    var intValue: Int? { nil }
}

private struct Document: DecodableWithConfiguration {
    let json: JSON

    init(from decoder: any Decoder, configuration: NestingBudget) throws {
        var budget = configuration
        json = try Self.value(from: decoder, depth: 0, budget: &budget)
    }

    private static func value(from decoder: any Decoder, depth: Int, budget: inout NestingBudget) throws -> JSON {
        try budget.payForValue(atDepth: depth)
        let single = try decoder.singleValueContainer()
        if single.decodeNil() { return .null }
        if let text = try? single.decode(String.self) { return .string(text) }
        if let members = try? decoder.container(keyedBy: NumberedName.self) {
            var object: JSONObject = [:]
            for key in members.allKeys.sorted(by: { $0.number < $1.number }) {
                let member = try value(from: members.superDecoder(forKey: key), depth: depth + 1, budget: &budget)
                object.append(key.name, member)
            }
            return .object(object)
        }
        if var elements = try? decoder.unkeyedContainer() {
            var array: [JSON] = []
            while !elements.isAtEnd {
                array.append(try value(from: elements.superDecoder(), depth: depth + 1, budget: &budget))
            }
            return .array(array)
        }
        // `Decimal` keeps more digits than `Double`, but 1e300 is beyond its range.
        if let number = try? single.decode(Decimal.self) { return .number(number.description) }
        if let flag = try? single.decode(Bool.self) { return .bool(flag) }
        return .number(String(try single.decode(Double.self)))
    }
}
