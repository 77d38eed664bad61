import Cryptography
import Encodings

/// The records as they are at one moment. It is valid only inside `Keystore.read` or `Keystore.write`.
package final class Transaction {
    /// Takes a record with its secret, which is valid only during the call.
    package typealias Visitor = (Record, UnsafeRawBufferPointer) throws -> Void

    let database: Database
    let master: MasterKey

    init(database: Database, master: MasterKey) {
        self.database = database
        self.master = master
    }

    package var isSmall: Bool { database.isSmall }

    /// Opens only the records that are filed under the term.
    package func find(term: String) throws -> OpenedRecords {
        var found = OpenedRecords()
        try database.run(
            "SELECT r.id, r.kind, r.sealed FROM terms t LEFT JOIN records r ON r.id = t.record WHERE t.hash = ?",
            .blob(master.hash(term: term))
        ) { row in
            let opened = try open(row) { record, _ in
                // The index is not authenticated, so the record has to confirm it.
                guard record.indexTerms.contains(where: term.isSameBytes) else { return }
                found.records.append(record)
            }
            if !opened { found.damaged += 1 }
        }
        return found
    }

    package func contains(term: String) throws -> Bool {
        try database.integer("SELECT 1 FROM terms WHERE hash = ? LIMIT 1", .blob(master.hash(term: term))) == 1
    }

    /// Opens every record, of any kind.
    package func all() throws -> OpenedRecords {
        var records: [Record] = []
        let damaged = try visitAll { record, _ in records.append(record) }
        return OpenedRecords(records: records, damaged: damaged)
    }

    /// Visits every record that opens, and returns the number of the others.
    package func visitAll(_ visit: Visitor) throws -> Int {
        var opened = 0
        var damaged = 0
        try database.run("SELECT id, kind, sealed FROM records") { row in
            if try open(row, visit) { opened += 1 } else { damaged += 1 }
        }
        // A damaged page can hide rows without any error. The index still names them.
        var indexed = Set<String>()
        try? database.run("SELECT record FROM terms") { indexed.insert($0.text(0)) }
        return max(damaged, indexed.count - opened)
    }

    package func record(id: String) throws -> Record? {
        var found: Record?
        try visit(id: id) { record, _ in found = record }
        return found
    }

    /// A record as it is now, with its secret. The two belong together: a new PIN changes both.
    package func open(id: String) throws -> (record: Record, secret: SecretBytes) {
        var found: (Record, SecretBytes)?
        try visit(id: id) { found = ($0, try SecretBytes(copying: $1)) }
        guard let found else { throw try absence(of: id) }
        return found
    }

    /// A record that lists show, as it is now.
    package func listedRecord(id: String) throws -> Record {
        guard let record = try record(id: id) else { throw try absence(of: id) }
        guard !record.isDisplaced else { throw KeystoreError.recordGone(id: id) }
        return record
    }

    package func insert(_ record: Record, secret: SecretBytes) throws {
        try secret.read { try insert(record, secret: $0) }
    }

    /// Never overwrites a record, not even a damaged one.
    package func insert(_ record: Record, secret: UnsafeRawBufferPointer) throws {
        let head = try record.envelopeHead()
        let sealed = try database.scratch.lend(count: head.count + secret.count) { envelope in
            envelope.copyBytes(from: head)
            UnsafeMutableRawBufferPointer(rebasing: envelope[head.count...]).copyMemory(from: secret)
            return try master.seal(envelope: UnsafeRawBufferPointer(envelope), of: record)
        }
        guard try database.integer("SELECT 1 FROM records WHERE id = ?", .text(record.id)) == 0 else {
            throw KeystoreError.damaged(path: database.path, .recordDoesNotOpen(id: record.id))
        }
        try database.run("INSERT INTO records VALUES (?, ?, ?)", .text(record.id), .text(record.kind), .blob(sealed))
        for term in record.indexTerms {
            try database.run(
                "INSERT OR IGNORE INTO terms VALUES (?, ?)", .blob(master.hash(term: term)), .text(record.id))
        }
    }

    /// Rewrites a record, starting from its present state, and returns it.
    @discardableResult
    package func update(id: String, secret newSecret: SecretBytes? = nil, _ change: (inout Record) throws -> Void)
        throws
        -> Record
    {
        var (record, secret) = try open(id: id)
        try unfile(record)
        try change(&record)
        try insert(record, secret: newSecret ?? secret)
        return record
    }

    /// Does nothing if the record is gone or damaged.
    package func delete(id: String) throws {
        guard let record = try record(id: id) else { return try checkNotHidden(id: id) }
        try unfile(record)
        try database.run("DELETE FROM notes WHERE record = ?", .text(id))
    }

    /// Takes a damaged row out of the index once a whole copy has taken its place. The row itself stays.
    package func unindex(id: String) throws { try database.run("DELETE FROM terms WHERE record = ?", .text(id)) }

    /// Whether a row of that id exists but does not open.
    package func isDamaged(id: String) throws -> Bool {
        try database.integer("SELECT 1 FROM records WHERE id = ?", .text(id)) == 1 && record(id: id) == nil
    }

    /// The number of records that a look-up would miss.
    package func unindexedCount() throws -> Int {
        try all().records.count { record in
            try record.indexTerms.contains { term in
                try database.integer(
                    "SELECT 1 FROM terms WHERE hash = ? AND record = ?", .blob(master.hash(term: term)),
                    .text(record.id)
                ) == 0
            }
        }
    }

    private func unfile(_ record: Record) throws {
        try database.run("DELETE FROM records WHERE id = ?", .text(record.id))
        for term in record.indexTerms {
            try database.run(
                "DELETE FROM terms WHERE hash = ? AND record = ?", .blob(master.hash(term: term)), .text(record.id))
        }
    }

    private func absence(of id: String) throws -> KeystoreError {
        try checkNotHidden(id: id)
        return .recordGone(id: id)
    }

    /// Damage to the order of the rows, or to an id's type, makes a look-up miss a record that a scan finds whole.
    private func checkNotHidden(id: String) throws {
        try database.run("SELECT id, kind, sealed FROM records") { row in
            guard row.text(0) == id, try open(row, { _, _ in }) else { return }
            throw KeystoreError.hiddenRecord(path: database.path, id: id)
        }
    }

    private func visit(id: String, _ visit: Visitor) throws {
        try database.run("SELECT id, kind, sealed FROM records WHERE id = ?", .text(id)) { _ = try open($0, visit) }
    }

    private func open(_ row: Database.Row, _ visit: Visitor) throws -> Bool {
        let sealed = row.blob(2)
        return try database.scratch.lend(count: sealed.count) { room in
            guard let envelope = try master.open(envelope: sealed, id: row.text(0), kind: row.text(1), into: room),
                let (record, secret) = Record.parse(envelope: envelope)
            else { return false }
            try visit(record, secret)
            return true
        }
    }
}
