import Encodings

/// A JSON value of any shape, for output and for other protocols' messages. It keeps the order of members.
package enum JSON: Sendable, Equatable {
    case null
    case bool(Bool)
    case number(String)
    case string(String)
    case array([JSON])
    case object(JSONObject)

    /// A member, or null if this is no object or lacks it.
    package subscript(name: String) -> JSON { object?[name] ?? .null }

    package var isNull: Bool { if case .null = self { true } else { false } }
    package var bool: Bool? { if case .bool(let value) = self { value } else { nil } }
    package var string: String? { if case .string(let value) = self { value } else { nil } }
    package var array: [JSON]? { if case .array(let value) = self { value } else { nil } }
    package var object: JSONObject? { if case .object(let value) = self { value } else { nil } }
    package var integer: Int? { if case .number(let digits) = self { Int(digits) } else { nil } }

    /// A string, or a number's digits.
    package var text: String? {
        switch self {
        case .string(let text), .number(let text): text
        default: nil
        }
    }
}

/// The members of an object, in order. Names are compared as bytes, and the last of a repeated name counts.
package struct JSONObject: Sendable, Equatable, ExpressibleByDictionaryLiteral {
    package struct Member: Sendable, Equatable {
        package let name: String
        package let value: JSON
    }

    package private(set) var members: [Member] = []

    package init(dictionaryLiteral elements: (String, any JSONConvertible)...) {
        members = elements.map { Member(name: $0, value: $1.json) }
    }

    /// Null stands for a missing member. Assigning replaces a member in place, or adds it at the end.
    package subscript(name: String) -> JSON {
        get { index(of: name).map { members[$0].value } ?? .null }
        set {
            if let index = index(of: name) {
                members[index] = Member(name: name, value: newValue)
            } else {
                append(name, newValue)
            }
        }
    }

    /// Adds a member without looking for another of that name.
    package mutating func append(_ name: String, _ value: JSON) { members.append(Member(name: name, value: value)) }

    package mutating func remove(_ name: String) { members.removeAll { $0.name.isSameBytes(as: name) } }

    package static func + (left: JSONObject, right: JSONObject) -> JSONObject {
        right.members.reduce(into: left) { $0[$1.name] = $1.value }
    }

    /// For speed, this copies no member and compares the lengths of names first.
    private func index(of name: String) -> Int? {
        let length = name.utf8.count
        return members.indices.last { members[$0].name.utf8.count == length && members[$0].name.isSameBytes(as: name) }
    }
}

package protocol JSONConvertible {
    var json: JSON { get }
}

extension JSON: JSONConvertible { package var json: JSON { self } }
extension JSONObject: JSONConvertible { package var json: JSON { .object(self) } }
extension String: JSONConvertible { package var json: JSON { .string(self) } }
extension Bool: JSONConvertible { package var json: JSON { .bool(self) } }
extension Int: JSONConvertible { package var json: JSON { .number(String(self)) } }
extension Array: JSONConvertible where Element: JSONConvertible { package var json: JSON { .array(map(\.json)) } }
extension Optional: JSONConvertible where Wrapped: JSONConvertible { package var json: JSON { self?.json ?? .null } }
