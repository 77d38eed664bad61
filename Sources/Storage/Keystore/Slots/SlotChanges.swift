import Cryptography
import POSIX

/// A slot, with what only an unlocked keystore can say about it.
package struct SlotSummary: Sendable {
    package let slot: Slot
    /// Where a key file was, or the machine of a TPM or keyring, when it was added.
    package let name: String?
    package let addedAt: Timestamp?
    package let openedThisRun: Bool
    package let isIntact: Bool

    package var id: String { slot.id }
    package var kind: Slot.Kind { slot.kind }
}

extension Keystore {
    package func slots() throws -> [SlotSummary] { try read { try Slot.all(in: $0.database).map(summary) } }

    fileprivate func summary(of slot: Slot) throws -> SlotSummary {
        let label = try slot.label(under: master)
        return SlotSummary(
            slot: slot, name: label.name, addedAt: label.addedAt,
            openedThisRun: proofs.contains { $0.slot.id == slot.id }, isIntact: try slot.isIntact(in: master.header))
    }
}

extension ProvenKeystore {
    /// A key that already has a slot keeps it: with two, removing one would not revoke the key.
    package func add(keyFile: KeyFile) throws -> SlotSummary {
        try changeSlots { database, slots in
            if let known = try slots.first(where: { try $0.unwrap(with: keyFile, header: master.header) != nil }) {
                return try keystore.summary(of: known)
            }
            let slot = try Slot(wrapping: master, under: keyFile)
            try slot.insert(into: database)
            return try keystore.summary(of: slot)
        }
    }

    /// There is one passphrase, so a new one takes the place of the old.
    ///
    /// - Parameter earlier: The slots that the same device had, whose place this one takes.
    package func add(_ method: any UnlockMethod, replacing earlier: [Slot] = []) throws -> SlotSummary {
        let slot = try Slot(wrapping: master, under: method)
        try changeSlots { database, _ in
            for old in earlier where !old.kind.isPortable {
                try database.run("DELETE FROM slots WHERE id = ?", .text(old.id))
            }
            if slot.kind == .passphrase { try database.run("DELETE FROM slots WHERE kind = ?", .text(slot.kind.name)) }
            try slot.insert(into: database)
        }
        return try keystore.summary(of: slot)
    }

    /// Refuses unless this run has shown the credential of a slot that stays, and a whole portable slot stays.
    package func removeSlot(id: String) throws {
        try changeSlots { database, slots in
            guard slots.contains(where: { $0.id == id }) else { throw SlotError.noSuchSlot(id: id) }
            let keepsPortable = try slots.contains {
                try $0.id != id && $0.kind.isPortable && $0.isIntact(in: master.header)
            }
            guard keepsPortable || slots.count == 1 else { throw SlotError.onlyDevicesWouldStay }
            guard proofs.contains(where: { $0.slot.id != id }) else { throw SlotError.wouldLockOut(id: id) }
            try database.run("DELETE FROM slots WHERE id = ?", .text(id))
        }
    }

    /// Seals everything under a new master key, in one transaction, with slots only for this run's credentials.
    ///
    /// This object is of no use afterwards.
    package func rekey() throws {
        guard proofs.contains(where: \.slot.kind.isPortable) else { throw SlotError.onlyDevicesWouldStay }
        let newMaster = try MasterKey.generate(keystore: master.header.id)
        var kept = Set<String>()
        let newSlots = try proofs.filter { kept.insert($0.slot.id).inserted }.map {
            try Slot(wrapping: newMaster, under: $0.method)
        }
        try changeSlots { database, _ in
            try Transaction(database: database, master: master).reseal(
                as: Transaction(database: database, master: newMaster))
            try database.run("DELETE FROM slots")
            for slot in newSlots { try slot.insert(into: database) }
            try newMaster.header.replace(in: database)
        }
    }

    private func changeSlots<Result>(_ body: (Database, [Slot]) throws -> Result) throws -> Result {
        try keystore.write { transaction in
            // Two processes must not each remove the slot that the other relies on.
            let slots = try Slot.all(in: transaction.database)
            guard proofs.allSatisfy({ slots.contains($0.slot) }) else {
                throw KeystoreError.keysChanged
            }
            return try body(transaction.database, slots)
        }
    }
}

extension Transaction {
    fileprivate func reseal(as new: Transaction) throws {
        let found = try all()
        let notes = storedNotes()
        let history = try storedHistory().map(\.json)
        guard found.damaged == 0 else {
            // Without the old key, a damaged record could never be repaired.
            throw KeystoreError.rekeyWouldLose(damagedRecords: found.damaged)
        }
        for table in ["terms", "notes", "history"] { try database.run("DELETE FROM \(table)") }
        for id in found.records.map(\.id) {
            let (record, secret) = try open(id: id)
            try database.run("DELETE FROM records WHERE id = ?", .text(id))
            try new.insert(record, secret: secret)
            if let note = notes[id] { try new.store(note: note, of: id) }
        }
        try new.append(stored: history)
    }
}
