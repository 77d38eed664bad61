import Cryptography
import Keystore
import POSIX
import TiqrClient

/// Adds records from a backup or an import to a keystore. It deletes no secret: one that is replaced is displaced.
///
/// A backup's displaced secrets are stored too, but are left out of `added` and `unchanged`.
package struct Merge: Sendable {
    /// Whether the file's secret takes the place of the keystore's.
    package typealias Rule = @Sendable (Conflict) -> Bool

    /// One thing that became different for one identity.
    package struct Change: Sendable {
        package enum Kind: Sendable, Equatable {
            case added
            case returned(afterRemovalAt: Timestamp)
            case replaced
            /// The file's secret waits behind the keystore's.
            case spare(hasNoPIN: Bool)
            case renamed(from: String)
            case pinDropped
            case pinChanged
            /// On another machine, whose secret is now the first to try.
            case enrolledAgain
            case removed
            case erased
        }

        package let record: Record
        package let kind: Kind

        package init(record: Record, kind: Kind) {
            self.record = record
            self.kind = kind
        }
    }

    private enum Match {
        /// `isSameSecret` is false if its PIN has changed since.
        case listed(id: String, isSameSecret: Bool)
        case conflict(Conflict, canReplace: Bool)
        case new
    }

    package private(set) var added: Int = 0
    package private(set) var unchanged: Int = 0
    /// Those in which the keystore's secret stays in use.
    package private(set) var conflicts: [Conflict] = []
    /// Those in which the file's secret took the place of the keystore's.
    package private(set) var replaced: [Conflict] = []

    package private(set) var changes: [Change] = []

    private let takes: Rule
    private let incomingLines: [String: SecretLine]
    /// Each account's secrets as they were before the merge.
    private var storedLines: [String: SecretLine] = [:]

    /// When each user was last removed at each host, as far as the history goes back.
    private let removals: [[String]: Timestamp]
    /// The secrets that `finish` moves up, since they may be the ones that the server has.
    private var spares: [Record] = []

    fileprivate init(_ incoming: [Record], into records: Transaction, taking takes: @escaping Rule) {
        let removed = ((try? records.history()) ?? []).filter { $0.action == HistoryEvent.Action.remove.rawValue }
        removals = Dictionary(removed.map { ([$0.user, $0.host], $0.time) }, uniquingKeysWith: max)
        incomingLines = Dictionary(grouping: incoming.filter(\.isPresent), by: \.subject).mapValues(SecretLine.init)
        self.takes = takes
    }

    /// Returns the id under which the keystore now lists exactly this secret, if it does.
    fileprivate mutating func add(_ incoming: Record, secret: UnsafeRawBufferPointer, to records: Transaction) throws
        -> String?
    {
        guard incoming.isPresent else {
            // A sync file also has what was removed. That stays recoverable, and a restore removes nothing.
            if incoming.isRemoved, try records.anyRecord(id: incoming.id) == nil,
                try !records.isDamaged(id: incoming.id)
            {
                try records.put(incoming, secret: secret)
            }
            return nil
        }
        let line = try storedLines[incoming.subject] ?? records.line(of: incoming.subject)
        storedLines[incoming.subject] = line
        guard !incoming.standing.isDisplaced else {
            // It belongs to an account that the file lists too, so the keystore lists that account afterwards.
            if try records.record(id: incoming.id) == nil,
                try Self.holder(of: secret, among: line.records, in: records) == nil
            {
                _ = try insert(incoming, secret: secret, beside: line, into: records)
            }
            return nil
        }
        var record = incoming
        switch try match(incoming, secret: secret, with: line, in: records) {
        case .listed(let id, let isSameSecret):
            unchanged += 1
            let hasLaterPIN = try id == incoming.id && takeLaterChanges(of: incoming, secret: secret, in: records)
            return isSameSecret || hasLaterPIN ? id : nil
        case .conflict(let conflict, let canReplace):
            guard canReplace, takes(conflict) else {
                conflicts.append(conflict)
                return nil
            }
            replaced.append(conflict)
            record = conflict.successor
            note(.replaced, of: record)
            if record.name != conflict.stored.name { note(.renamed(from: conflict.stored.name), of: record) }
            if conflict.dropsPIN { note(.pinDropped, of: record) }
            // A secret that no server has confirmed displaces nothing.
            if incoming.isConfirmed { try displace(rivals(of: incoming, in: line), in: records) }
        case .new:
            let removal = removals.isEmpty ? nil : removals[[record.user, InventoryEntry(record).host]]
            note(removal.map { .returned(afterRemovalAt: $0) } ?? .added, of: record)
        }
        added += 1
        return try insert(record, secret: secret, beside: line, into: records)
    }

    /// Takes a name, PIN or origin that was set after the keystore's. Returns whether it has taken the file's secret.
    private mutating func takeLaterChanges(of incoming: Record, secret: UnsafeRawBufferPointer, in records: Transaction)
        throws -> Bool
    {
        guard let stored = try records.record(id: incoming.id),
            stored.versions != incoming.versions || stored.trust != incoming.trust
        else {
            return false
        }
        // A restore leaves the order of the secrets alone, and what neither side has dated.
        var offered = incoming.versions.secretAt == nil ? stored : incoming
        offered.name = incoming.versions.namedAt == nil ? stored.name : incoming.name
        offered.trust = incoming.trust
        offered.standing = stored.standing
        offered.versions = stored.versions
        offered.versions.secretAt = incoming.versions.secretAt ?? stored.versions.secretAt
        offered.versions.namedAt = incoming.versions.namedAt ?? stored.versions.namedAt
        let joined = Join.join(stored, offered)
        guard joined.differs(from: stored) else { return false }
        try joined.hasTheirSecret ? records.put(joined.record, secret: secret) : records.put(joined.record)
        if joined.hasTheirSecret { records.revokeOldCopies() }
        changes += Change.all(from: stored, to: joined.record, hasNewSecret: joined.hasTheirSecret)
        return joined.hasTheirSecret
    }

    /// Stores a secret that is not taken into use. It stays out of lists until a login shows that the server has it.
    fileprivate mutating func keepAsSpare(_ conflict: Conflict, secret: UnsafeRawBufferPointer, in records: Transaction)
        throws
    {
        let line = try records.line(of: conflict.incoming.subject)
        var spare = try line[conflict.incoming.id] ?? Self.holder(of: secret, among: line.records, in: records)
        if spare == nil {
            var record = conflict.successor
            record.standing.isDisplaced = true
            spare = try insert(record, secret: secret, beside: line, into: records).flatMap(records.record(id:))
            note(.spare(hasNoPIN: conflict.dropsPIN), of: conflict.stored)
        }
        spare.map { spares.append($0) }
        // A refusal of the stored secret is no longer best explained by a wrong PIN.
        if conflict.isIncomingNewer { try records.update(id: conflict.stored.id) { $0.standing.isInDoubt = true } }
    }

    fileprivate func finish(in records: Transaction) throws {
        func place(inFile record: Record) -> Int {
            incomingLines[record.subject]?.records.firstIndex { $0.id == record.id } ?? 0
        }
        for spare in spares.sorted(by: { place(inFile: $0) > place(inFile: $1) }) {
            try records.changeLine(of: spare.subject) { $0.tryNext(spare.id) }
        }
    }

    fileprivate func conflictToReplace(_ incoming: Record, secret: UnsafeRawBufferPointer, in records: Transaction)
        throws -> Conflict?
    {
        guard incoming.isPresent, !incoming.standing.isDisplaced,
            case .conflict(let conflict, canReplace: true) = try match(
                incoming, secret: secret, with: records.line(of: incoming.subject), in: records)
        else { return nil }
        return conflict
    }

    private mutating func note(_ kind: Change.Kind, of record: Record) {
        changes.append(Change(record: record, kind: kind))
    }

    private func match(
        _ incoming: Record, secret: UnsafeRawBufferPointer, with line: SecretLine, in records: Transaction
    )
        throws -> Match
    {
        // The same record even if its PIN differs: a second masking of one secret would give the PINs away.
        if let known = try records.record(id: incoming.id), !known.standing.isDisplaced {
            return .listed(id: known.id, isSameSecret: try Self.holder(of: secret, among: [known], in: records) != nil)
        }
        let rivals = rivals(of: incoming, in: line)
        if let same = try Self.holder(of: secret, among: rivals, in: records) {
            return .listed(id: same.id, isSameSecret: true)
        }
        guard let rival = rivals.first else { return .new }
        return .conflict(
            Conflict(incoming: incoming, stored: rival), canReplace: !rivals.contains(where: isListedInFile))
    }

    /// An unconfirmed record and the one that it is to replace are no rivals if the file lists both.
    private func rivals(of incoming: Record, in line: SecretLine) -> [Record] {
        line.listed.filter { !isListedInFile($0) || ($0.isConfirmed && incoming.isConfirmed) }
    }

    private func isListedInFile(_ record: Record) -> Bool {
        incomingLines[record.subject]?[record.id]?.standing.isDisplaced == false
    }

    private func displace(_ rivals: [Record], in records: Transaction) throws {
        for rival in rivals where try records.record(id: rival.id)?.standing.isDisplaced == false {
            try records.update(id: rival.id) { $0.standing.isDisplaced = true }
            try records.append([HistoryEvent(.displace, of: rival, host: InventoryEntry(rival).host)])
        }
    }

    /// Returns the id if the keystore now has the secret as the file has it.
    private func insert(
        _ incoming: Record, secret: UnsafeRawBufferPointer, beside line: SecretLine, into records: Transaction
    )
        throws -> String?
    {
        var record = incoming
        if !line.records.isEmpty {
            record.standing.turn = turn(of: incoming, beside: line)
            record.standing.isInDoubt = !line.listed.isEmpty
        }
        if let displaced = try records.record(id: incoming.id) {
            try records.update(id: displaced.id) { stored in
                stored.standing.isDisplaced = false
                stored.standing.wasRefused = false
                stored.name = record.name
                stored.standing.turn = record.standing.turn
                stored.standing.isInDoubt = record.standing.isInDoubt
            }
            return try Self.holder(of: secret, among: [displaced], in: records)?.id
        }
        if try records.isDamaged(id: incoming.id) {
            try records.unindex(id: incoming.id)
            record = record.withNewID()
        }
        try records.insert(record, secret: secret)
        return record.id
    }

    /// The file's secrets keep their order. They wait behind the keystore's own, unless they are to replace those.
    private func turn(of incoming: Record, beside line: SecretLine) -> Int {
        let inFile = incomingLines[incoming.subject]?.records ?? []
        let place = inFile.firstIndex { $0.id == incoming.id } ?? 0
        let goesFirst =
            !incoming.standing.isDisplaced && (line.listed.isEmpty || replaced.last?.incoming.id == incoming.id)
        return goesFirst ? line.frontTurn &+ inFile.count &- place : line.backTurn &- place
    }

    private static func holder(of secret: UnsafeRawBufferPointer, among stored: [Record], in records: Transaction)
        throws
        -> Record?
    {
        try stored.first { try records.open(id: $0.id).secret.read { ConstantTime.equal($0, secret) } }
    }
}

/// A backup or an import.
package protocol RecordFile: Sendable {
    var records: [Record] { get }
    /// What a backup brings counts as backed up, and is stored even where it is not taken into use.
    var isBackup: Bool { get }
    func visitAll(_ visit: Transaction.Visitor) throws
}

extension Backup: RecordFile {
    package var isBackup: Bool { true }
}

extension IdentityImport: RecordFile {
    package var records: [Record] { entries.map(\.record) }
    package var isBackup: Bool { false }

    package func visitAll(_ visit: Transaction.Visitor) throws {
        for (record, secret) in entries { try secret.withUnsafeBytes { try visit(record, $0) } }
    }
}

extension Keystore {
    /// One transaction.
    package func merge(_ file: some RecordFile, taking takes: @escaping Merge.Rule) throws -> Merge {
        try write { records in
            var merge = Merge(file.records, into: records, taking: takes)
            try file.visitAll { record, secret in
                let id = try merge.add(record, secret: secret, to: records)
                guard file.isBackup else { return }
                if let id { try records.updateNote(of: id) { $0.backedUpAt = $0.backedUpAt ?? .now } }
                if let conflict = merge.conflicts.last, conflict.incoming.id == record.id {
                    try merge.keepAsSpare(conflict, secret: secret, in: records)
                }
            }
            try merge.finish(in: records)
            return merge
        }
    }

    /// What a merge that takes every secret of the file would replace. Nothing is changed.
    package func replacements(by file: some RecordFile) throws -> [Conflict] {
        try read { records in
            let merge = Merge(file.records, into: records) { _ in true }
            var conflicts: [Conflict] = []
            try file.visitAll { record, secret in
                if let conflict = try merge.conflictToReplace(record, secret: secret, in: records) {
                    conflicts.append(conflict)
                }
            }
            return conflicts
        }
    }
}
