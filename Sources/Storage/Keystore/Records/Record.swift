import Cryptography
import Encodings
import JSONCoding
import POSIX

/// What one kind of record holds besides the members that all have.
package protocol RecordDetails: Codable, Equatable, Sendable {}

/// Everything about a stored secret but the secret itself, which is opened only when it is needed.
///
/// Members that this version does not know survive a rewrite.
package struct Record: Sendable, Equatable {
    /// As `docs/formats.md` describes them.
    private struct Members: Codable, Equatable {
        var id: String
        let kind: String
        let subject: String
        var terms: [String]?
        var name: String?
        var user: String?
        var state: String?
        var enrolledAt: Timestamp?
        var turn: Int?
        var replaces: [String]?
        var displaced: Bool?
        var inDoubt: Bool?
        var refused: Bool?
        var onItsWayUntil: Timestamp?
        var life: Int?
        var secretAt: Timestamp?
        var namedAt: Timestamp?
        var movedAt: Timestamp?
        var removedAt: Timestamp?
        var heir: String?
        var trust: Trust?
    }

    /// Both parts, as the members of one object.
    private struct Whole<Details: RecordDetails>: Encodable {
        let members: Members
        let details: Details

        func encode(to encoder: any Encoder) throws {
            try members.encode(to: encoder)
            try details.encode(to: encoder)
        }
    }

    private static let erasedKind: String = "erased"

    private var stored: Preserved<Members>

    /// - Parameters:
    ///   - subject: Names what the secret is for. Two records with one subject are rivals.
    ///   - terms: Further texts by which the record can be looked up.
    package init(
        kind: String, subject: String, terms: [String], name: String, user: String, isConfirmed: Bool,
        enrolledAt: Timestamp?, details: some RecordDetails
    ) throws {
        let members = Members(
            id: Random.hex(bytes: 8), kind: kind, subject: subject, terms: terms, name: name, user: user,
            state: Self.state(isConfirmed: isConfirmed), enrolledAt: enrolledAt)
        stored = try Preserved(Whole(members: members, details: details).encodedAsJSON())
    }

    private init(json: Bytes) throws { stored = try Preserved(json) }

    /// Joins the parts of a term so that no part can pose as two.
    package static func term(_ parts: String...) -> String { parts.map { Form.escape($0) }.joined(separator: "/") }

    package var id: String { stored.value.id }
    package var kind: String { stored.value.kind }
    package var subject: String { stored.value.subject }
    package var user: String { stored.value.user ?? "" }
    /// Nil for an imported secret, whose age nobody knows.
    package var enrolledAt: Timestamp? { stored.value.enrolledAt }
    package var state: String { Self.state(isConfirmed: isConfirmed) }

    package var name: String {
        get { stored.value.name ?? id }
        set { stored.value.name = newValue }
    }

    /// False until a server has said that it holds this secret.
    package var isConfirmed: Bool {
        get { stored.value.state != Self.state(isConfirmed: false) }
        set { if newValue != isConfirmed { stored.value.state = Self.state(isConfirmed: newValue) } }
    }

    package var standing: Standing {
        get {
            let members = stored.value
            return Standing(
                turn: members.turn ?? 0, replacedIDs: members.replaces ?? [], isDisplaced: members.displaced == true,
                isInDoubt: members.inDoubt == true, wasRefused: members.refused == true,
                onItsWayUntil: members.onItsWayUntil)
        }
        set {
            guard newValue != standing else { return }
            var members = stored.value
            members.turn = newValue.turn
            members.replaces = newValue.replacedIDs.isEmpty ? nil : newValue.replacedIDs
            members.displaced = newValue.isDisplaced ? true : nil
            members.inDoubt = newValue.isInDoubt ? true : nil
            members.refused = newValue.wasRefused ? true : nil
            members.onItsWayUntil = newValue.onItsWayUntil
            stored.value = members
        }
    }

    package var versions: Versions {
        get {
            let members = stored.value
            return Versions(
                life: members.life ?? 0, secretAt: members.secretAt, namedAt: members.namedAt, movedAt: members.movedAt,
                removedAt: members.removedAt)
        }
        set {
            guard newValue != versions else { return }
            var members = stored.value
            members.life = newValue.life == 0 ? nil : newValue.life
            members.secretAt = newValue.secretAt
            members.namedAt = newValue.namedAt
            members.movedAt = newValue.movedAt
            members.removedAt = newValue.removedAt
            stored.value = members
        }
    }

    /// Nil until the user has changed it.
    package var trust: Trust? {
        get { stored.value.trust }
        set { if newValue != trust { stored.value.trust = newValue } }
    }

    /// Whether this is only the mark of a record that is gone for good. It keeps a copy elsewhere from bringing that back.
    package var isErased: Bool { kind == Self.erasedKind }

    /// For an erased record: the secret whose login showed that this one was dead.
    package var heir: String? { stored.value.heir }

    package var isRemoved: Bool { stored.value.removedAt != nil }

    /// Whether it is an identity or key that is in use.
    package var isPresent: Bool { !isRemoved && !isErased && !isSettings }

    package var isSettings: Bool { kind == SyncSettings.kind }

    /// The mark that stays when this record is erased.
    package func erased(heir: String?) throws -> Record {
        var members = Members(id: id, kind: Self.erasedKind, subject: "")
        members.life = stored.value.life
        members.heir = heir
        return try Record(json: members.encodedAsJSON())
    }

    /// For a new secret of an account, whose name is as old as its predecessor's unless it is another.
    package mutating func dateName(after predecessor: Record) {
        let earlier = predecessor.versions.namedAt
        versions.namedAt = name == predecessor.name ? earlier : .now(after: earlier)
    }

    /// Nil if the record lacks them.
    package func details<Details: RecordDetails>(as type: Details.Type) -> Details? {
        try? Details(decodingJSON: stored.original)
    }

    package mutating func changeDetails<Details: RecordDetails>(_ change: (inout Details) -> Void) throws {
        var details = try Preserved<Details>(stored.encoded())
        change(&details.value)
        stored = try Preserved(details.encoded())
    }

    package func withNewID() -> Record {
        var copy = self
        copy.stored.value.id = Random.hex(bytes: 8)
        return copy
    }

    var indexTerms: [String] { isErased ? [] : [subject] + (stored.value.terms ?? []) }

    /// An envelope is this, then the secret.
    func envelopeHead() throws -> Bytes {
        let text = try stored.encoded()
        return UInt32(clamping: text.count).bigEndianBytes + text
    }

    /// Splits an envelope. The secret points into it.
    static func parse(envelope: UnsafeRawBufferPointer) -> (record: Record, secret: UnsafeRawBufferPointer)? {
        guard let (head, secret) = envelope.splitLengthPrefixed(), let record = try? Record(json: Bytes(head)) else {
            return nil
        }
        return (record, secret)
    }

    private static func state(isConfirmed: Bool) -> String { isConfirmed ? "active" : "unconfirmed" }
}

extension UnsafeRawBufferPointer {
    /// A piece that follows its 32-bit length, and what comes after it.
    func splitLengthPrefixed() -> (piece: UnsafeRawBufferPointer, rest: UnsafeRawBufferPointer)? {
        guard let length = bigEndian(UInt32.self).map(Int.init), length <= count - 4 else { return nil }
        return (.init(rebasing: self[4..<4 + length]), .init(rebasing: self[(4 + length)...]))
    }
}

/// The records that opened, and the number of those that did not.
package struct OpenedRecords: Sendable {
    package var records: [Record]
    package var damaged: Int

    package init(records: [Record] = [], damaged: Int = 0) {
        self.records = records
        self.damaged = damaged
    }
}
