import Cryptography
import Encodings
import POSIX

/// The records as they are at one moment. It is valid only inside `Keystore.read` or `Keystore.write`.
///
/// Its look-ups give only records that are present, unless they say otherwise.
package final class Transaction {
    /// Takes a record with its secret, which is valid only during the call.
    package typealias Visitor = (Record, UnsafeRawBufferPointer) throws -> Void

    let database: Database
    /// A change of slots replaces it.
    var master: MasterKey
    var change: Change = Change()

    init(database: Database, master: MasterKey) {
        self.database = database
        self.master = master
    }

    package var isSmall: Bool { database.isSmall }

    /// Opens only the records that are filed under the term.
    package func find(term: String, where isWanted: (Record) -> Bool = \.isPresent) throws -> OpenedRecords {
        var found = OpenedRecords()
        try database.run(
            "SELECT r.id, r.kind, r.sealed FROM terms t LEFT JOIN records r ON r.id = t.record WHERE t.hash = ?",
            .blob(master.hash(term: term))
        ) { row in
            let opened = try open(row) { record, _ in
                // The index is not authenticated, so the record has to confirm it.
                guard record.indexTerms.contains(where: term.isSameBytes), isWanted(record) else { return }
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
    package func all(where isWanted: (Record) -> Bool = \.isPresent) throws -> OpenedRecords {
        var records: [Record] = []
        let damaged = try visitEvery { record, _ in if isWanted(record) { records.append(record) } }
        return OpenedRecords(records: records, damaged: damaged)
    }

    /// Visits every record that opens, present or not, and returns the number of the others.
    package func visitEvery(_ visit: Visitor) throws -> Int {
        var indexable = 0
        var damaged = 0
        try database.run("SELECT id, kind, sealed FROM records") { row in
            let opened = try open(row) { record, secret in
                if !record.isErased { indexable += 1 }
                try visit(record, secret)
            }
            if !opened { damaged += 1 }
        }
        // A damaged page can hide rows without any error. The index still names them.
        var indexed = Set<String>()
        try? database.run("SELECT record FROM terms") { indexed.insert($0.text(0)) }
        return max(damaged, indexed.count - indexable)
    }

    package func record(id: String) throws -> Record? { try anyRecord(id: id).flatMap { $0.isPresent ? $0 : nil } }

    /// Also one that is removed or erased.
    package func anyRecord(id: String) throws -> Record? {
        var found: Record?
        try visit(id: id) { record, _ in found = record }
        return found
    }

    /// A record as it is now, with its secret. The two belong together: a new PIN changes both.
    package func open(id: String) throws -> (record: Record, secret: SecretBytes) {
        var found: (Record, SecretBytes)?
        try visit(id: id) { if $0.isPresent { found = ($0, try SecretBytes(copying: $1)) } }
        guard let found else { throw try absence(of: id) }
        return found
    }

    /// A record that lists show, as it is now.
    package func listedRecord(id: String) throws -> Record {
        guard let record = try record(id: id) else { throw try absence(of: id) }
        guard !record.standing.isDisplaced else { throw KeystoreError.recordGone(id: id) }
        return record
    }

    /// Whether a row of that id exists but does not open.
    package func isDamaged(id: String) throws -> Bool { try hasRow(id: id) && anyRecord(id: id) == nil }

    /// The number of records that a look-up would miss.
    package func unindexedCount() throws -> Int {
        try all().records.count { record in
            try record.indexTerms.contains { term in
                try database.integer(
                    "SELECT 1 FROM terms WHERE hash = ? AND record = ?", .blob(master.hash(term: term)),
                    .text(record.id)) == 0
            }
        }
    }

    func hasRow(id: String) throws -> Bool {
        try database.integer("SELECT 1 FROM records WHERE id = ?", .text(id)) == 1
    }

    /// Damage to the order of the rows, or to an id's type, makes a look-up miss a record that a scan finds whole.
    func checkNotHidden(id: String) throws {
        guard try anyRecord(id: id) == nil else { return }
        try database.run("SELECT id, kind, sealed FROM records") { row in
            guard row.text(0) == id, try open(row, { _, _ in }) else { return }
            throw KeystoreError.hiddenRecord(path: database.path, id: id)
        }
    }

    func visit(id: String, _ visit: Visitor) throws {
        try database.run("SELECT id, kind, sealed FROM records WHERE id = ?", .text(id)) { _ = try open($0, visit) }
    }

    private func absence(of id: String) throws -> KeystoreError {
        try checkNotHidden(id: id)
        return .recordGone(id: id)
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
