import Cryptography
import POSIX

/// The stored secrets of one account, in the order in which logins try them.
///
/// A server holds one of them, and only a login shows which. `docs/security.md` states the rules.
package struct SecretLine: Sendable, Equatable {
    package private(set) var records: [Record]

    package init(_ rivals: [Record]) {
        guard rivals.count > 1 else {
            records = rivals
            return
        }
        // Among equal turns, a record goes before those that it is to replace, whatever the clock said.
        let replaced = Set(rivals.flatMap(\.standing.replacedIDs))
        let ranked = rivals.map { record in
            (
                rank: (
                    record.standing.turn, replaced.contains(record.id) ? 0 : 1, record.enrolledAt?.microseconds ?? 0,
                    record.id
                ), record: record
            )
        }
        records = ranked.sorted { $0.rank > $1.rank }.map(\.record)
    }

    /// Those that lists show.
    package var listed: [Record] { records.filter { !$0.standing.isDisplaced } }

    package subscript(id: String) -> Record? { records.first { $0.id == id } }

    /// The turn of a record that is to go before all of these, or after them.
    package var frontTurn: Int { records.first.map { $0.standing.turn &+ 1 } ?? 0 }
    package var backTurn: Int { records.last.map { $0.standing.turn &- 1 } ?? 0 }

    /// The server refused a response of this secret, which was sent at `time`.
    ///
    /// - Parameter stepsBack: False if the cause is more likely a wrong PIN, so that the secret keeps its place.
    package mutating func refuse(_ id: String, sentAt time: Timestamp, stepsBack: Bool) {
        guard let index = records.firstIndex(where: { $0.id == id }) else { return }
        if !records[index].mayBeOnItsWay(at: time) { records[index].standing.wasRefused = true }
        guard stepsBack else { return }
        records[index].standing.isInDoubt = true
        guard records.count > 1 else { return }
        records[index].standing.turn = backTurn
        records.append(records.remove(at: index))
    }

    /// Makes a secret the next to try: right behind the first, or ahead of that too if the server has refused it.
    package mutating func tryNext(_ id: String) {
        guard let index = records.firstIndex(where: { $0.id == id }), index > 0, !records[index].standing.wasRefused
        else {
            return
        }
        let isFirstDead = records[0].standing.wasRefused && !records[0].isProved
        records.insert(records.remove(at: index), at: isFirstDead ? 0 : 1)
        let top = records.map(\.standing.turn).max() ?? 0
        for place in records.indices { records[place].standing.turn = top &- place }
    }

    /// The server said that it took this secret. The others stay, since it may have taken one of them later.
    ///
    /// - Parameter wasOverlapped: Whether another enrolment was on its way at the same time.
    package mutating func accept(_ id: String, wasOverlapped: Bool) {
        guard let accepted = self[id] else { return }
        for index in records.indices where records[index].isSuperseded(by: accepted) {
            records[index].standing.isDisplaced = true
            records[index].standing.isInDoubt = true
        }
        settle(id) { $0.standing.isInDoubt = wasOverlapped }
    }

    /// The server accepted a response of this secret, which was sent at `time`.
    package mutating func prove(_ id: String, sentAt time: Timestamp) {
        guard let proved = self[id] else { return }
        let name = proved.standing.isDisplaced ? listed.first?.name : nil
        records.removeAll { $0.isSuperseded(by: proved) && !$0.mayBeOnItsWay(at: time) }
        for index in records.indices where records[index].isSuperseded(by: proved) {
            records[index].standing.isDisplaced = true
        }
        settle(id) { record in
            record.standing.isInDoubt = false
            if let name { record.name = name }
        }
    }

    private mutating func settle(_ id: String, _ change: (inout Record) -> Void) {
        guard let index = records.firstIndex(where: { $0.id == id }) else { return }
        var record = records.remove(at: index)
        if let next = records.first, record.standing.turn <= next.standing.turn { record.standing.turn = frontTurn }
        record.isConfirmed = true
        record.standing.isDisplaced = false
        record.standing.wasRefused = false
        record.standing.replacedIDs = []
        record.standing.onItsWayUntil = nil
        change(&record)
        records.insert(record, at: 0)
    }
}

extension Record {
    /// An unconfirmed record that came after `winner` is not: the server may yet take it.
    fileprivate func isSuperseded(by winner: Record) -> Bool {
        id != winner.id && (standing.isDisplaced || isConfirmed || winner.standing.replacedIDs.contains(id))
    }

    /// Whether the server's last word on this account was for this secret.
    package var isProved: Bool { isConfirmed && !standing.isInDoubt }

    package func mayBeOnItsWay(at time: Timestamp) -> Bool { standing.onItsWayUntil.map { time < $0 } ?? false }
}

extension Transaction {
    package func line(of subject: String) throws -> SecretLine { SecretLine(try find(term: subject).records) }

    /// Rewrites the records that `change` changes, and erases those that it drops.
    @discardableResult
    package func changeLine(of subject: String, _ change: (inout SecretLine) -> Void) throws -> SecretLine {
        let before = try line(of: subject)
        var after = before
        change(&after)
        let kept = Dictionary(after.records.map { ($0.id, $0) }) { first, _ in first }
        for old in before.records where kept[old.id] != old {
            if let new = kept[old.id] {
                try update(id: old.id) { $0 = new }
            } else {
                try erase(id: old.id, heir: after.records.first?.id)
            }
        }
        return after
    }

    /// Makes a secret that goes to the server the first to try, whether or not the file still has it.
    @discardableResult
    package func putFirst(_ record: Record, secret: SecretBytes) throws -> Record {
        let line = try line(of: record.subject)
        let others = SecretLine(line.records.filter { $0.id != record.id })
        var first = line[record.id] ?? record
        // By the clock too, so that of two enrolments on machines that were not in step, the later is tried first.
        first.standing.turn = max(others.frontTurn, record.enrolledAt?.microseconds ?? 0)
        first.standing.isDisplaced = false
        first.standing.onItsWayUntil = record.standing.onItsWayUntil
        if line[record.id] == nil { first.standing.replacedIDs = others.listed.map(\.id) }
        if line[record.id] == nil, let predecessor = others.listed.first { first.dateName(after: predecessor) }
        if try self.record(id: record.id) == nil {
            try insert(first, secret: secret)
        } else if first != line[record.id] {
            try update(id: record.id) { $0 = first }
        }
        return first
    }

    /// Removes a listed record. The account's displaced secrets go with its last listed one.
    package func remove(listed id: String) throws {
        let record = try listedRecord(id: id)
        try remove(id: id)
        let rest = try line(of: record.subject)
        guard rest.listed.isEmpty else { return }
        for displaced in rest.records { try remove(id: displaced.id) }
    }

    /// A removed record, and the displaced secrets that went with it.
    package func removed(with id: String) throws -> [Record] {
        guard let record = try anyRecord(id: id), record.isRemoved else { throw KeystoreError.recordGone(id: id) }
        return try [record]
            + find(term: record.subject) { $0.isRemoved && $0.standing.isDisplaced && $0.id != id }.records
    }
}
