import Encodings
import JSONCoding
import TestSupport
import Testing

@testable import Keystore

/// What a later version stored has to be there still after this one has rewritten it.
@Suite struct UnknownMemberTests {
    private struct LaterDetails: RecordDetails {
        var colour: String = "red"
        var future: [String: [Int]] = ["a": [1, .max]]
    }

    private let store: TestKeystore
    private let stored: Record
    private var keystore: Keystore { store.keystore }

    init() throws {
        store = try TestKeystore()
        stored = try Record(
            kind: "test", subject: "account", terms: [], name: "before", user: "ann", isConfirmed: true,
            enrolledAt: .now, details: LaterDetails())
        try keystore.write { try $0.insert(stored, secret: secret("s")) }
    }

    @Test func inARecord() throws {
        try keystore.write { records in
            try records.update(id: stored.id) { record in
                record.name = "after"
                try record.changeDetails { (details: inout Details) in details.colour = "blue" }
            }
        }
        #expect(try keystore.names() == ["after"])
        #expect(try store.records().first?.details(as: LaterDetails.self) == LaterDetails(colour: "blue"))
        #expect(try store.secrets() == ["s".bytes])
    }

    @Test func inANote() throws {
        try keystore.write { try $0.store(note: #"{"backedUpAt":1,"future":[true]}"#.bytes, of: stored.id) }
        try keystore.write { try $0.updateNote(of: stored.id) { $0.backedUpAt = nil } }
        #expect(try keystore.read { $0.storedNotes()[stored.id] } == #"{"future":[true]}"#.bytes)
    }

    @Test func inHistory() throws {
        var event = try #require(try JSON(parsing: HistoryEvent(.login, of: stored, host: "h").encodedAsJSON()).object)
        event["future"] = .string("kept")
        try keystore.write { try $0.append(stored: [event.jsonBytes]) }
        keystore.correctLog(HistoryEvent(.login, of: stored, host: "h", failure: .refused))
        event["outcome"] = .string("refused")
        #expect(try keystore.read { try $0.storedHistory().map(\.json) } == [event.jsonBytes])
    }

    @Test func underANewMasterKey() throws {
        let later = #"{"future":1}"#.bytes
        try keystore.write { records in
            try records.store(note: later, of: stored.id)
            try records.append(stored: [later])
        }
        try keystore.proven.rekey()
        try keystore.file.unlock(with: keystore.proofs.map(\.method)).read { (records) throws in
            #expect(try records.record(id: stored.id)?.details(as: LaterDetails.self) == LaterDetails())
            #expect(records.storedNotes() == [stored.id: later])
            #expect(try records.storedHistory().map(\.json) == [later])
        }
    }
}
