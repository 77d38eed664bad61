import Encodings

/// A typed view of a stored JSON object. Members that the type does not know survive a rewrite.
@usableFromInline package struct Preserved<Value: Codable & Equatable & Sendable>: Sendable, Equatable {
    /// On the heap, so that a copy does not retain every member.
    @usableFromInline final class Box: Sendable {
        @usableFromInline let value: Value

        init(_ value: Value) { self.value = value }
    }

    @usableFromInline var current: Box
    private let asRead: Box
    /// The object as it was read, without later changes to `value`.
    package let original: Bytes

    package init(_ json: Bytes) throws {
        original = json
        asRead = Box(try Value(decodingJSON: json))
        current = asRead
    }

    @usableFromInline package var value: Value {
        @inlinable get { current.value }
        set { current = Box(newValue) }
    }

    @usableFromInline package static func == (left: Preserved, right: Preserved) -> Bool {
        left.current === right.current || (left.original == right.original && left.value == right.value)
    }

    /// The original, with only those members rewritten that have changed.
    package func encoded() throws -> Bytes {
        guard value != asRead.value else { return original }
        let known: Bytes = try asRead.value.encodedAsJSON()
        // If the type writes the original back exactly, that has no unknown members to keep.
        guard known != original else { return try value.encodedAsJSON() }
        func members(of json: Bytes) throws -> JSONObject { try JSON(parsing: json).object ?? [:] }
        let before = try members(of: known)
        let after = try members(of: value.encodedAsJSON())
        var merged = try members(of: original)
        for member in before.members where after[member.name].isNull { merged.remove(member.name) }
        for member in after.members where before[member.name] != member.value { merged[member.name] = member.value }
        return merged.jsonBytes
    }
}
