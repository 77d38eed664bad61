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
        let replaced = Set(rivals.flatMap(\.replacedIDs))
        let ranked = rivals.map { record in
            (
                rank: (
                    record.turn, replaced.contains(record.id) ? 0 : 1, record.enrolledAt?.microseconds ?? 0, record.id
                ), record: record
            )
        }
        records = ranked.sorted { $0.rank > $1.rank }.map(\.record)
    }

    /// Those that lists show.
    package var listed: [Record] { records.filter { !$0.isDisplaced } }

    package subscript(id: String) -> Record? { records.first { $0.id == id } }

    /// The turn of a record that is to go before all of these, or after them.
    package var frontTurn: Int { records.first.map { $0.turn + 1 } ?? 0 }
    package var backTurn: Int { records.last.map { $0.turn - 1 } ?? 0 }

    /// The server refused a response of this secret, which was sent at `time`.
    ///
    /// - Parameter stepsBack: False if the cause is more likely a wrong PIN, so that the secret keeps its place.
    package mutating func refuse(_ id: String, sentAt time: Timestamp, stepsBack: Bool) {
        guard let index = records.firstIndex(where: { $0.id == id }) else { return }
        if !records[index].mayBeOnItsWay(at: time) { records[index].wasRefused = true }
        guard stepsBack else { return }
        records[index].isInDoubt = true
        guard records.count > 1 else { return }
        records[index].turn = backTurn
        records.append(records.remove(at: index))
    }

    /// Makes a secret the next to try: right behind the first, or ahead of that too if the server has refused it.
    package mutating func tryNext(_ id: String) {
        guard let index = records.firstIndex(where: { $0.id == id }), index > 0, !records[index].wasRefused else {
            return
        }
        let isFirstDead = records[0].wasRefused && !records[0].isProved
        records.insert(records.remove(at: index), at: isFirstDead ? 0 : 1)
        for place in records.indices { records[place].turn = records.count - place }
    }

    /// The server said that it took this secret. The others stay, since it may have taken one of them later.
    ///
    /// - Parameter wasOverlapped: Whether another enrolment was on its way at the same time.
    package mutating func accept(_ id: String, wasOverlapped: Bool) {
        guard let accepted = self[id] else { return }
        for index in records.indices where records[index].isSuperseded(by: accepted) {
            records[index].isDisplaced = true
            records[index].isInDoubt = true
        }
        settle(id) { $0.isInDoubt = wasOverlapped }
    }

    /// The server accepted a response of this secret, which was sent at `time`.
    package mutating func prove(_ id: String, sentAt time: Timestamp) {
        guard let proved = self[id] else { return }
        let name = proved.isDisplaced ? listed.first?.name : nil
        records.removeAll { $0.isSuperseded(by: proved) && !$0.mayBeOnItsWay(at: time) }
        for index in records.indices where records[index].isSuperseded(by: proved) { records[index].isDisplaced = true }
        settle(id) { record in
            record.isInDoubt = false
            if let name { record.name = name }
        }
    }

    private mutating func settle(_ id: String, _ change: (inout Record) -> Void) {
        guard let index = records.firstIndex(where: { $0.id == id }) else { return }
        var record = records.remove(at: index)
        if let next = records.first, record.turn <= next.turn { record.turn = frontTurn }
        record.isConfirmed = true
        record.isDisplaced = false
        record.wasRefused = false
        record.replacedIDs = []
        record.onItsWayUntil = nil
        change(&record)
        records.insert(record, at: 0)
    }
}

extension Record {
    /// An unconfirmed record that came after `winner` is not: the server may yet take it.
    fileprivate func isSuperseded(by winner: Record) -> Bool {
        id != winner.id && (isDisplaced || isConfirmed || winner.replacedIDs.contains(id))
    }

    package func mayBeOnItsWay(at time: Timestamp) -> Bool { onItsWayUntil.map { time < $0 } ?? false }
}

extension Transaction {
    package func line(of subject: String) throws -> SecretLine { SecretLine(try find(term: subject).records) }

    /// Rewrites the records that `change` changes, and deletes those that it drops.
    @discardableResult
    package func changeLine(of subject: String, _ change: (inout SecretLine) -> Void) throws -> SecretLine {
        let before = try line(of: subject)
        var after = before
        change(&after)
        let kept = Dictionary(after.records.map { ($0.id, $0) }) { first, _ in first }
        for old in before.records where kept[old.id] != old {
            if let new = kept[old.id] { try update(id: old.id) { $0 = new } } else { try delete(id: old.id) }
        }
        return after
    }

    /// Makes a secret that goes to the server the first to try, whether or not the file still has it.
    @discardableResult
    package func putFirst(_ record: Record, secret: SecretBytes) throws -> Record {
        let line = try line(of: record.subject)
        let others = SecretLine(line.records.filter { $0.id != record.id })
        var first = line[record.id] ?? record
        first.turn = others.frontTurn
        first.isDisplaced = false
        first.onItsWayUntil = record.onItsWayUntil
        if line[record.id] == nil { first.replacedIDs = others.listed.map(\.id) }
        if try self.record(id: record.id) == nil {
            try insert(first, secret: secret)
        } else if first != line[record.id] {
            try update(id: record.id) { $0 = first }
        }
        return first
    }

    /// Deletes a listed record. The account's displaced secrets go with its last listed one.
    package func remove(listed id: String) throws {
        let record = try listedRecord(id: id)
        try delete(id: id)
        let rest = try line(of: record.subject)
        guard rest.listed.isEmpty else { return }
        for displaced in rest.records { try delete(id: displaced.id) }
    }
}
