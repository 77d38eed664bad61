import Encodings
import JSONCoding
import POSIX

/// What is known about a record but kept outside it, so that a login need not rewrite a secret.
package struct UsageNote: RecordDetails {
    package var lastUsedAt: Timestamp?
    package var backedUpAt: Timestamp?

    package init() {}
}

extension Transaction {
    /// By record id. Damage here hides no record, so it is passed over.
    package func notes() -> [String: UsageNote] { storedNotes().compactMapValues { try? UsageNote(decodingJSON: $0) } }

    package func updateNote(of id: String, _ change: (inout UsageNote) -> Void) throws {
        try update(UsageNote.self, noteOf: id, change)
    }

    /// One that is missing or damaged reads as empty, so every member of `Note` is optional.
    func note<Note: RecordDetails>(_ type: Note.Type, of id: String) throws -> Preserved<Note> {
        let sealed = try? database.rows("SELECT sealed FROM notes WHERE record = ?", .text(id)) { $0.blob(0) }.first
        let json = sealed.flatMap { try? master.open($0, at: "note", id) }
        return try json.flatMap { try? Preserved<Note>($0) } ?? Preserved("{}".bytes)
    }

    func update<Note: RecordDetails>(_ type: Note.Type, noteOf id: String, _ change: (inout Note) -> Void) throws {
        var note = try note(type, of: id)
        change(&note.value)
        try store(note: note.encoded(), of: id)
    }

    func storedNotes() -> [String: Bytes] {
        var notes: [String: Bytes] = [:]
        try? database.run("SELECT record, sealed FROM notes") { row in
            notes[row.text(0)] = try master.open(row.blob(1), at: "note", row.text(0))
        }
        return notes
    }

    func store(note json: Bytes, of id: String) throws {
        try database.run(
            "INSERT OR REPLACE INTO notes SELECT id, ? FROM records WHERE id = ?",
            .blob(master.seal(json, at: "note", id)), .text(id))
    }
}
