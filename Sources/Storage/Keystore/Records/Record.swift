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
        var turn: Int32?
        var replaces: [String]?
        var displaced: Bool?
        var inDoubt: Bool?
        var refused: Bool?
        var onItsWayUntil: Timestamp?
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

    /// Of an account's secrets, the one with the highest turn is tried first.
    package var turn: Int {
        get { Int(stored.value.turn ?? 0) }
        set { if newValue != turn { stored.value.turn = Int32(clamping: newValue) } }
    }

    /// Whether another secret has taken its place in lists. It stays until a login shows which the server has.
    package var isDisplaced: Bool {
        get { stored.value.displaced == true }
        set { if newValue != isDisplaced { stored.value.displaced = newValue ? true : nil } }
    }

    /// Whether the server may have taken another secret since it confirmed this one.
    package var isInDoubt: Bool {
        get { stored.value.inDoubt == true }
        set { if newValue != isInDoubt { stored.value.inDoubt = newValue ? true : nil } }
    }

    /// Whether the server refused the last response that was made with this secret.
    package var wasRefused: Bool {
        get { stored.value.refused == true }
        set { if newValue != wasRefused { stored.value.refused = newValue ? true : nil } }
    }

    /// Whether the server's last word on this account was for this secret.
    package var isProved: Bool { isConfirmed && !isInDoubt }

    /// Set while its enrolment may still reach the server.
    package var onItsWayUntil: Timestamp? {
        get { stored.value.onItsWayUntil }
        set { stored.value.onItsWayUntil = newValue }
    }

    /// The records that this one displaces once a server has accepted it.
    package var replacedIDs: [String] {
        get { stored.value.replaces ?? [] }
        set { if newValue != replacedIDs { stored.value.replaces = newValue } }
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

    var indexTerms: [String] { [subject] + (stored.value.terms ?? []) }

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
