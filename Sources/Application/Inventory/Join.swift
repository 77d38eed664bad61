import Keystore
import TiqrClient

/// Brings two sets of records together. It is a pure function, and gives the same in any order and when repeated.
///
/// It never judges a secret by a clock. One goes only if the user has erased it, or a login has shown that it is dead.
package enum Join {
    package struct Joined {
        package var record: Record
        /// Whether its secret is that of the second set.
        package let hasTheirSecret: Bool
    }

    /// By id, the records of `ours` as they become, and those that only `theirs` has.
    package static func of(_ ours: [Record], _ theirs: [Record]) -> [String: Joined] {
        let mine = byID(ours)
        let others = byID(theirs)
        var joined = mine.mapValues { Joined(record: $0, hasTheirSecret: false) }
        for (id, their) in others where mine[id] != their {
            joined[id] = mine[id].map { join($0, their) } ?? Joined(record: their, hasTheirSecret: true)
        }
        reviveCircles(in: &joined, mine, others)
        shareNames(in: &joined, among: ours + theirs)
        shareTrust(in: &joined, among: ours + theirs)
        return joined
    }

    /// Two copies of one record. Of its secret, its name and its standing, the later of each counts.
    static func join(_ mine: Record, _ their: Record) -> Joined {
        guard !mine.isErased, !their.isErased else {
            let isTheirs = their.finality > mine.finality
            return Joined(record: isTheirs ? their : mine, hasTheirSecret: isTheirs)
        }
        let hasTheirSecret = their.secretOrder > mine.secretOrder
        var record = hasTheirSecret ? their : mine
        record.takeName(of: their.nameOrder > mine.nameOrder ? their : mine)
        let moved = their.standingOrder > mine.standingOrder ? their : mine
        record.standing = moved.standing
        record.versions.movedAt = moved.versions.movedAt
        record.trust = Trust(of: [mine, their])
        record.isConfirmed = mine.isConfirmed || their.isConfirmed
        let life = max(mine.versions.life, their.versions.life)
        record.versions.life = life
        record.versions.removedAt = [mine, their].filter { $0.versions.life == life }.compactMap(\.versions.removedAt)
            .min()
        return Joined(record: record, hasTheirSecret: hasTheirSecret)
    }

    /// Two machines can each prove a secret of one account and erase the other, where a server takes both or they are one
    /// secret imported twice. Together those marks would leave none, so both live again.
    private static func reviveCircles(
        in joined: inout [String: Joined], _ mine: [String: Record], _ others: [String: Record]
    ) {
        let heirs = joined.compactMapValues(\.record.heir)
        for id in heirs.keys {
            guard let kept = [mine[id], others[id]].compactMap({ $0 }).first(where: { !$0.isErased }),
                sequence(first: id, next: { heirs[$0] }).dropFirst().prefix(heirs.count).contains(id)
            else { continue }
            var record = kept
            record.versions.life = (joined[id]?.record.versions.life ?? 0) &+ 1
            joined[id] = Joined(record: record, hasTheirSecret: mine[id]?.isErased != false)
        }
    }

    /// A name belongs to the account, so it reaches a secret that another machine has enrolled meanwhile.
    private static func shareNames(in joined: inout [String: Joined], among all: [Record]) {
        let named = all.filter { $0.versions.namedAt != nil }
        let latest = Dictionary(named.map { ($0.subject, $0) }) { $1.nameOrder > $0.nameOrder ? $1 : $0 }
        for (id, each) in joined { latest[each.record.subject].map { joined[id]?.record.takeName(of: $0) } }
    }

    private static func shareTrust(in joined: inout [String: Joined], among all: [Record]) {
        let bySubject = Dictionary(grouping: all.filter { $0.trust != nil }, by: \.subject)
        for (id, each) in joined { joined[id]?.record.trust = bySubject[each.record.subject].flatMap(Trust.init) }
    }

    private static func byID(_ records: [Record]) -> [String: Record] {
        Dictionary(records.map { ($0.id, $0) }) { first, _ in first }
    }
}

/// Each order ends in the value itself, so that equal times give the same choice on every machine.
extension Record {
    fileprivate var finality: (Int, Int, String) { (versions.life, isErased ? 1 : 0, heir ?? "~") }

    /// Format 1 dated no change of PIN, so there a PIN goes before none.
    fileprivate var secretOrder: (Int, String, Int) {
        let identity = Identity(self)
        return (versions.secretAt?.microseconds ?? 0, identity?.pinSalt ?? "", identity?.details.logo == nil ? 0 : 1)
    }

    /// Nor did it date a name, so there one that the user gave goes before the service's.
    fileprivate var nameOrder: (Int, Int, String) {
        let isGiven = versions.namedAt != nil || name != Identity(self)?.serviceName
        return (versions.namedAt?.microseconds ?? 0, isGiven ? 1 : 0, name)
    }

    fileprivate var standingOrder: (Int, Int, String) {
        let flags = [standing.isDisplaced, standing.isInDoubt, standing.wasRefused].map { $0 ? "1" : "0" }
        let rest = flags + standing.replacedIDs + [String(standing.onItsWayUntil?.microseconds ?? 0)]
        return (versions.movedAt?.microseconds ?? 0, standing.turn, rest.joined(separator: " "))
    }

    fileprivate mutating func takeName(of other: Record) {
        if name != other.name { name = other.name }
        versions.namedAt = other.versions.namedAt
    }
}
