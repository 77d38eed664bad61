import Cryptography
import Encodings

/// What one transaction has changed of the secrets and slots.
struct Change {
    var recordIDs: Set<String> = []
    /// Whether it has changed more than records that the log can name, such as slots.
    var needsWholeCopy: Bool = false
    /// Whether an old passphrase, an old PIN or an erased secret must not live on in a copy.
    var revokes: Bool = false

    var isEmpty: Bool { recordIDs.isEmpty && !needsWholeCopy }
}

/// One entry of the log. Two files with the same one have the same secrets and slots.
struct Revision: Equatable, Sendable {
    let number: Int
    /// Random, so that two copies which have gone separate ways differ at the same number.
    let stamp: String
}

/// The last changes, by which a copy is known to be behind the keystore, and is brought up to date at little cost.
struct ChangeLog {
    enum Distance: Equatable {
        /// Only these records differ. None does if the copy is up to date.
        case records(Set<String>)
        /// The keystore came from the copy, but its slots or many records have changed.
        case far
        /// The copy has changes that the keystore lacks, or nothing tells that it has not.
        case unrelated
    }

    private static let length: Int = 200
    private static let mostRecordsNamed: Int = 100
    private static let everything: String = "*"

    let database: Database
    let header: KeystoreHeader

    /// Nil for format 1, which has no log.
    var latest: Revision? {
        get throws {
            guard header.format > 1 else { return nil }
            return try database.rows("SELECT number, stamp FROM changes ORDER BY number DESC LIMIT 1") {
                Revision(number: $0.integer(0), stamp: $0.text(1))
            }.first
        }
    }

    func append(_ change: Change) throws {
        guard header.format > 1 else { return }
        let isLarge = change.needsWholeCopy || change.recordIDs.count > Self.mostRecordsNamed
        let revision = Revision(number: try (latest?.number ?? 0) &+ 1, stamp: Random.hex(bytes: 8))
        try add(revision, records: isLarge ? Self.everything : change.recordIDs.joined(separator: " "))
    }

    func add(_ revision: Revision, records: String = everything) throws {
        try database.run(
            "INSERT OR REPLACE INTO changes VALUES (?, ?, ?)", .integer(revision.number), .text(revision.stamp),
            .text(records))
        try database.run("DELETE FROM changes WHERE number <= ?", .integer(revision.number &- Self.length))
    }

    func distance(from copy: Revision?) throws -> Distance {
        guard header.format > 1, let copy else { return .unrelated }
        let rows = try database.rows(
            "SELECT stamp, records FROM changes WHERE number >= ? ORDER BY number", .integer(copy.number)
        ) {
            (stamp: $0.text(0), records: $0.text(1))
        }
        guard rows.first?.stamp == copy.stamp else { return .unrelated }
        let ids = Set(rows.dropFirst().flatMap { $0.records.split(byte: " ") })
        return ids.contains(Self.everything) ? .far : .records(ids)
    }
}
