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
        }

        package let record: Record
        package let kind: Kind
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
        incomingLines = Dictionary(grouping: incoming, by: \.subject).mapValues(SecretLine.init)
        self.takes = takes
    }

    /// Returns the id under which the keystore now lists exactly this secret, if it does.
    fileprivate mutating func add(_ incoming: Record, secret: UnsafeRawBufferPointer, to records: Transaction) throws
        -> String?
    {
        let line = try storedLines[incoming.subject] ?? records.line(of: incoming.subject)
        storedLines[incoming.subject] = line
        guard !incoming.isDisplaced else {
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
            return isSameSecret ? id : nil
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

    /// Stores a secret that is not taken into use. It stays out of lists until a login shows that the server has it.
    fileprivate mutating func keepAsSpare(_ conflict: Conflict, secret: UnsafeRawBufferPointer, in records: Transaction)
        throws
    {
        let line = try records.line(of: conflict.incoming.subject)
        var spare = try line[conflict.incoming.id] ?? Self.holder(of: secret, among: line.records, in: records)
        if spare == nil {
            var record = conflict.successor
            record.isDisplaced = true
            spare = try insert(record, secret: secret, beside: line, into: records).flatMap(records.record(id:))
            note(.spare(hasNoPIN: conflict.dropsPIN), of: conflict.stored)
        }
        spare.map { spares.append($0) }
        // A refusal of the stored secret is no longer best explained by a wrong PIN.
        if conflict.isIncomingNewer { try records.update(id: conflict.stored.id) { $0.isInDoubt = true } }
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
        guard !incoming.isDisplaced,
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
        // Left alone even if its PIN has changed since: a second masking of one secret would give the PINs away.
        if let known = try records.record(id: incoming.id), !known.isDisplaced {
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
        incomingLines[record.subject]?[record.id]?.isDisplaced == false
    }

    private func displace(_ rivals: [Record], in records: Transaction) throws {
        for rival in rivals where try records.record(id: rival.id)?.isDisplaced == false {
            try records.update(id: rival.id) { $0.isDisplaced = true }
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
            record.turn = turn(of: incoming, beside: line)
            record.isInDoubt = !line.listed.isEmpty
        }
        if let displaced = try records.record(id: incoming.id) {
            try records.update(id: displaced.id) { stored in
                stored.isDisplaced = false
                stored.wasRefused = false
                stored.name = record.name
                stored.turn = record.turn
                stored.isInDoubt = record.isInDoubt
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
            !incoming.isDisplaced && (line.listed.isEmpty || replaced.last?.incoming.id == incoming.id)
        return goesFirst ? line.frontTurn + inFile.count - place : line.backTurn - place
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
