import Cryptography
import Keystore
import TiqrClient

extension Keystore {
    /// Joins another copy's records with ours, in one transaction, and says what a person would notice of it.
    package func absorb(_ file: Backup, _ occasion: Occasion = .ordinary) throws -> [Merge.Change] {
        try write(occasion) { records in
            let ours = try records.all { _ in true }.records
            let before = Dictionary(ours.map { ($0.id, $0) }) { first, _ in first }
            let joined = Join.of(ours, file.records.filter { !$0.isSettings }).filter { $1.differs(from: before[$0]) }
            var waiting = joined
            try file.visitAll { record, secret in
                guard let each = waiting[record.id], each.hasTheirSecret else { return }
                try records.put(each.record, secret: secret)
                waiting[record.id] = nil
            }
            for each in waiting.values { try records.put(each.record) }
            for subject in Set(joined.values.compactMap { before[$0.record.id]?.subject ?? $0.record.subject }) {
                try records.dropDuplicates(of: subject)
                try records.keepOneListed(of: subject)
            }
            let changes = joined.values.flatMap {
                Merge.Change.all(from: before[$0.record.id], to: $0.record, hasNewSecret: $0.hasTheirSecret)
            }
            if changes.contains(where: { [.pinChanged, .erased].contains($0.kind) }) { records.revokeOldCopies() }
            let known = Set(ours.filter { $0.isPresent && !$0.standing.isDisplaced }.map(\.subject))
            return changes.map {
                $0.kind == .added && known.contains($0.record.subject)
                    ? Merge.Change(record: $0.record, kind: .enrolledAgain) : $0
            }
            .sorted { ($0.record.name, $0.record.user) < ($1.record.name, $1.record.user) }
        }
    }
}

extension Join.Joined {
    func differs(from old: Record?) -> Bool {
        guard let old, !hasTheirSecret else { return true }
        return record.versions != old.versions || record.name != old.name || record.standing != old.standing
            || record.isConfirmed != old.isConfirmed || record.trust != old.trust
    }
}

extension Merge.Change {
    /// What became of one record. Displaced secrets are the program's own affair.
    static func all(from old: Record?, to new: Record, hasNewSecret: Bool) -> [Merge.Change] {
        let wasListed = old.map { $0.isPresent && !$0.standing.isDisplaced } ?? false
        guard new.isPresent else {
            guard let old, !old.isErased, !old.standing.isDisplaced, new.heir == nil else { return [] }
            return new.isErased
                ? [Self(record: old, kind: .erased)] : wasListed ? [Self(record: new, kind: .removed)] : []
        }
        guard !new.standing.isDisplaced else { return [] }
        guard let old, wasListed else {
            return [Self(record: new, kind: old?.versions.removedAt.map { .returned(afterRemovalAt: $0) } ?? .added)]
        }
        let hasNewPIN = hasNewSecret && Identity(new)?.pinSalt != Identity(old)?.pinSalt
        let kinds: [Kind] = (new.name == old.name ? [] : [.renamed(from: old.name)]) + (hasNewPIN ? [.pinChanged] : [])
        return kinds.map { Self(record: new, kind: $0) }
    }
}

extension Transaction {
    /// One secret that was imported on two machines has two ids. Every machine keeps the same one.
    fileprivate func dropDuplicates(of subject: String) throws {
        let listed = try line(of: subject).listed
        guard listed.count > 1 else { return }
        var kept: [(record: Record, secret: SecretBytes)] = []
        for each in try listed.map(\.id).sorted().map(open(id:)) {
            if let same = kept.first(where: { $0.secret.matches(each.secret) }) {
                try erase(id: each.record.id, heir: same.record.id)
            } else {
                kept.append(each)
            }
        }
    }

    /// Two machines can each have displaced the secret that the other lists, or each have had its own confirmed.
    fileprivate func keepOneListed(of subject: String) throws {
        let line = try line(of: subject)
        if line.listed.isEmpty, let first = line.records.first {
            try update(id: first.id) { $0.standing.isDisplaced = false }
        }
        let confirmed = line.listed.filter(\.isConfirmed)
        for rival in confirmed where confirmed.count > 1 {
            try update(id: rival.id) { record in
                record.standing.isInDoubt = true
                record.standing.isDisplaced = rival.id != confirmed[0].id
            }
        }
    }
}
