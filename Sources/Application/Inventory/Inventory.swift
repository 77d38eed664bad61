import Encodings
import Failures
import Keystore
import SigningKeys
import TiqrClient

/// One stored secret of any protocol, as lists show it.
package struct InventoryEntry: Sendable, Equatable {
    package let record: Record
    package let note: UsageNote
    /// At most one of these two is set. Neither is for a kind that a later version added.
    package private(set) var identity: Identity?
    package let key: SigningKey?
    /// Set if another entry looks the same.
    package internal(set) var distinction: Distinction?

    package init(_ record: Record, note: UsageNote = UsageNote()) {
        self.record = record
        self.note = note
        identity = Identity(record)
        identity?.lastUsedAt = note.lastUsedAt
        key = SigningKey(record)
    }

    package var id: String { record.id }
    package var name: String { record.name }
    package var user: String { record.user }
    /// eduID's identifiers are UUIDs, so this is what people know.
    package var userName: String { identity?.userName ?? user }
    package var host: String { identity?.host ?? key?.details.host ?? "" }

    package var serviceName: String {
        switch SigningKey.Kind(rawValue: record.kind) {
        case .uaf: "FIDO UAF"
        case .webAuthn: "WebAuthn"
        case nil: identity?.serviceName ?? record.kind
        }
    }
}

package enum InventoryError: CodedError {
    case nothingFits(reference: String, damagedRecords: Int)
    case nothingRemovedFits(reference: String)
    case severalFit([InventoryEntry])
    case badName(mostCharacters: Int)

    package var code: FailureCode {
        switch self {
        case .nothingFits, .nothingRemovedFits: .unknownIdentity
        case .severalFit: .ambiguousIdentity
        case .badName: .usage
        }
    }
}

/// What a keystore holds.
package struct Inventory: Sendable {
    private static let longestName: Int = 1000

    /// By name, then user.
    package private(set) var entries: [InventoryEntry] = []
    /// The number of records that do not open. They stay in the file.
    package private(set) var damaged: Int = 0

    package init() {}

    /// - Parameter isWanted: By default, those that are in use.
    package init(_ keystore: Keystore, where isWanted: (Record) -> Bool = \.isPresent) throws {
        let (found, notes) = try keystore.read { (try $0.all(where: isWanted), $0.notes()) }
        let unsorted = found.records.filter { !$0.standing.isDisplaced }.map {
            InventoryEntry($0, note: notes[$0.id] ?? UsageNote())
        }
        let keys = unsorted.map { "\($0.name)\0\($0.user)\0\($0.id)".asciiLowercased }
        entries = Lookalikes.marked(unsorted.indices.sorted { keys[$0] < keys[$1] }.map { unsorted[$0] })
        damaged = found.damaged
    }

    /// Those that an id or a `Reference` fits. There is at least one, and an id fits only its own.
    package func matching(_ reference: String) throws -> [InventoryEntry] {
        if let exact = entries.first(where: { $0.id == reference }) { return [exact] }
        let fitting = Reference.best(reference, among: entries) { ([$0.name, $0.user], [$0.userName]) }
        guard !fitting.isEmpty else {
            throw InventoryError.nothingFits(reference: reference, damagedRecords: damaged)
        }
        return fitting
    }

    /// Checks a name that the user chose.
    package static func validated(name: String) throws -> String {
        guard !name.trimmed.isEmpty, name.unicodeScalars.count <= longestName else {
            throw InventoryError.badName(mostCharacters: longestName)
        }
        return name
    }
}

extension Keystore {
    package func rename(_ entry: InventoryEntry, to name: String) throws -> InventoryEntry {
        let name = try Inventory.validated(name: name)
        let record = try write { records in
            try records.update(id: records.listedRecord(id: entry.id).id) { $0.name = name }
        }
        return InventoryEntry(record, note: entry.note)
    }

    /// What people call the users of these events, by id, for those whose identity is still stored.
    package func userNames(in events: some Sequence<HistoryEvent>) throws -> [String: String] {
        let ids = Set(events.map(\.id))
        let records = try read { records in try ids.compactMap(records.record(id:)) }
        return Dictionary(records.map { ($0.id, InventoryEntry($0).userName) }) { first, _ in first }
    }

    /// - Parameter forever: Erases it at once, also if it has been removed already.
    package func remove(_ entry: InventoryEntry, forever: Bool = false) throws {
        try write { records in
            if !entry.record.isRemoved {
                try records.remove(listed: entry.id)
                try records.append([HistoryEvent(.remove, of: entry.record, host: entry.host)])
            }
            guard forever else { return }
            for record in try records.removed(with: entry.id) { try records.erase(id: record.id) }
            records.revokeOldCopies()
        }
    }

    /// Undoes a removal.
    package func bringBack(_ entry: InventoryEntry) throws -> InventoryEntry {
        try write { records in
            for record in try records.removed(with: entry.id) { try records.bringBack(record) }
            try records.append([HistoryEvent(.recover, of: entry.record, host: entry.host)])
            return InventoryEntry(try records.listedRecord(id: entry.id), note: entry.note)
        }
    }
}
