import Cryptography
import Keystore
import Support
import TiqrClient

/// Adds records from a backup or an import to a keystore. It removes a secret only when told to replace it.
package struct Merge {
    package private(set) var added: Int = 0
    package private(set) var unchanged: Int = 0
    /// Those left out because the keystore holds another secret for the same thing.
    package private(set) var conflicts: [Record] = []

    private let incomingIDs: Set<String>
    private let replaces: Bool
    private var addedIDs: Set<String> = []

    init(incomingIDs: [String], replaces: Bool) {
        self.incomingIDs = Set(incomingIDs)
        self.replaces = replaces
    }

    package var json: JSONObject { ["added": added, "unchanged": unchanged, "conflicts": conflicts.count] }

    package var summary: DisplayText {
        "\(added) added, \(unchanged) unchanged, \(conflicts.count, "conflict", "conflicts")."
    }

    /// Returns the id under which the keystore now holds exactly this secret, if it does.
    mutating func add(_ incoming: Record, secret: UnsafeRawBufferPointer, to records: Transaction) throws -> String? {
        func holdsSecret(_ id: String) throws -> Bool {
            try records.open(id: id).secret.read { ConstantTime.equal($0, secret) }
        }
        // Left alone even if its PIN has changed since: a second masking of one secret would give the PINs away.
        if try records.record(id: incoming.id) != nil {
            unchanged += 1
            return try holdsSecret(incoming.id) ? incoming.id : nil
        }
        let rivals = try records.find(term: incoming.subject).records.filter { rival in
            // An unconfirmed record and the one that it is to replace belong together.
            let isPartner = incomingIDs.contains(rival.id) && !(rival.isConfirmed && incoming.isConfirmed)
            return !isPartner && !addedIDs.contains(rival.id)
        }
        if let same = try rivals.first(where: { try holdsSecret($0.id) }) {
            unchanged += 1
            return same.id
        }
        guard rivals.isEmpty || (replaces && !rivals.contains { incomingIDs.contains($0.id) }) else {
            conflicts.append(incoming)
            return nil
        }
        // A secret that no server has confirmed retires nothing.
        if incoming.isConfirmed { for rival in rivals { try records.delete(id: rival.id) } }
        var record = incoming
        if try records.isDamaged(id: incoming.id) {
            try records.unindex(id: incoming.id)
            record = incoming.withNewID()
        }
        try records.insert(record, secret: secret)
        addedIDs.insert(record.id)
        added += 1
        return record.id
    }
}

extension Keystore {
    /// One transaction.
    package func add(_ identities: IdentityImport, replacing: Bool) throws -> Merge {
        try write { records in
            var merge = Merge(incomingIDs: [], replaces: replacing)
            for (record, secret) in identities.entries {
                _ = try secret.withUnsafeBytes { try merge.add(record, secret: $0, to: records) }
            }
            return merge
        }
    }

    /// One transaction.
    package func restore(_ backup: Backup, replacing: Bool) throws -> Merge {
        try write { records in
            var merge = Merge(incomingIDs: backup.ids, replaces: replacing)
            try backup.visitAll { record, secret in
                guard let id = try merge.add(record, secret: secret, to: records) else { return }
                try records.updateNote(of: id) { $0.backedUpAt = $0.backedUpAt ?? .now }
            }
            return merge
        }
    }
}
