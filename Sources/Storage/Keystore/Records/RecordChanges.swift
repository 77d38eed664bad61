import Cryptography
import Encodings
import POSIX

/// Writing records. Each change is dated, and nothing goes without leaving a mark, so that copies can be joined later.
extension Transaction {
    /// How long a removed record can be recovered.
    package static let daysToRecover: Int = 30

    package func insert(_ record: Record, secret: SecretBytes) throws {
        try secret.read { try insert(record, secret: $0) }
    }

    /// Never overwrites a record that is present or damaged. One that was removed or erased begins a new life.
    package func insert(_ new: Record, secret: UnsafeRawBufferPointer) throws {
        var record = new
        record.trust = try trust(for: new)
        if try hasRow(id: record.id) {
            guard let gone = try anyRecord(id: record.id), !gone.isPresent else {
                throw KeystoreError.damaged(path: database.path, .recordDoesNotOpen(id: record.id))
            }
            record.versions.life = max(record.versions.life, gone.versions.life &+ 1)
        }
        try put(record, secret: secret)
    }

    /// Rewrites a record, starting from its present state, and returns it.
    @discardableResult
    package func update(id: String, secret newSecret: SecretBytes? = nil, _ change: (inout Record) throws -> Void)
        throws -> Record
    {
        let (old, secret) = try open(id: id)
        var record = old
        try change(&record)
        if record.name != old.name { record.versions.namedAt = .now(after: old.versions.namedAt) }
        if record.standing != old.standing { record.versions.movedAt = .now(after: old.versions.movedAt) }
        if newSecret != nil {
            record.versions.secretAt = .now(after: old.versions.secretAt)
            revokeOldCopies()
        }
        try (newSecret ?? secret).read { try put(record, secret: $0) }
        return record
    }

    /// Takes it out of use, but keeps its secret for `daysToRecover`.
    package func remove(id: String) throws { try update(id: id) { $0.versions.removedAt = .now } }

    /// Undoes `remove`.
    package func bringBack(_ removed: Record) throws {
        var record = removed
        record.trust = try trust(for: removed)
        record.versions.removedAt = nil
        record.versions.life &+= 1
        try put(record)
    }

    /// Leaves only a mark. It does nothing if the record is gone or damaged.
    ///
    /// - Parameter heir: The secret whose login has shown that this one is dead.
    package func erase(id: String, heir: String? = nil) throws {
        guard let record = try anyRecord(id: id) else { return try checkNotHidden(id: id) }
        if !record.isErased { try put(record.erased(heir: heir)) }
    }

    /// Has the keystore's other copies lose what this transaction changes or erases, once it has been committed.
    package func revokeOldCopies() { change.revokes = true }

    /// Stores a record exactly as it is given, with the secret that its id has now.
    package func put(_ record: Record) throws {
        var secret = try SecretBytes([])
        if !record.isErased { try visit(id: record.id) { secret = try SecretBytes(copying: $1) } }
        guard record.isErased || secret.count > 0 else { throw KeystoreError.recordGone(id: record.id) }
        try secret.read { try put(record, secret: $0) }
    }

    /// Stores a record exactly as it is given, in place of whatever has its id.
    package func put(_ record: Record, secret: UnsafeRawBufferPointer) throws {
        let sealed = try seal(record, secret: secret)
        if let old = try anyRecord(id: record.id) {
            for term in old.indexTerms {
                try database.run(
                    "DELETE FROM terms WHERE hash = ? AND record = ?", .blob(master.hash(term: term)), .text(record.id))
            }
        } else if try hasRow(id: record.id) {
            try unindex(id: record.id)
        }
        try file(record, sealed: sealed)
        change.recordIDs.insert(record.id)
    }

    /// Takes a damaged row out of the index once a whole copy has taken its place. The row itself stays.
    package func unindex(id: String) throws { try database.run("DELETE FROM terms WHERE record = ?", .text(id)) }

    /// The records whose time for recovery is over. It counts from when this machine learnt of the removal.
    func overdueRemovals() throws -> [String] {
        guard master.header.format > 1 else { return [] }
        let limit = Timestamp.now.seconds - Self.daysToRecover * 86_400
        return try database.rows("SELECT record FROM removals WHERE since < ?", .integer(limit)) { $0.text(0) }
    }

    func seal(_ record: Record, secret: UnsafeRawBufferPointer) throws -> Bytes {
        let head = try record.envelopeHead()
        return try database.scratch.lend(count: head.count + secret.count) { envelope in
            envelope.copyBytes(from: head)
            UnsafeMutableRawBufferPointer(rebasing: envelope[head.count...]).copyMemory(from: secret)
            return try master.seal(envelope: UnsafeRawBufferPointer(envelope), of: record)
        }
    }

    func file(_ record: Record, sealed: Bytes) throws {
        try database.run(
            "INSERT OR REPLACE INTO records VALUES (?, ?, ?)", .text(record.id), .text(record.kind), .blob(sealed))
        for term in record.indexTerms {
            try database.run(
                "INSERT OR IGNORE INTO terms VALUES (?, ?)", .blob(master.hash(term: term)), .text(record.id))
        }
        if record.isErased { try database.run("DELETE FROM notes WHERE record = ?", .text(record.id)) }
        guard master.header.format > 1 else { return }
        if record.versions.removedAt == nil {
            try database.run("DELETE FROM removals WHERE record = ?", .text(record.id))
        } else {
            try database.run(
                "INSERT OR IGNORE INTO removals VALUES (?, ?)", .text(record.id), .integer(Timestamp.now.seconds))
        }
    }
}
