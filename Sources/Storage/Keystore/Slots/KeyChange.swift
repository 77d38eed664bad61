import Encodings

/// The steps of which every change of slots is made. Each runs inside the caller's one transaction.
extension Transaction {
    func slots() throws -> [Slot] { try Slot.all(in: database, of: master.header) }

    func store(slots: [Slot]) throws {
        try database.run("DELETE FROM slots")
        for slot in slots { try slot.insert(into: database) }
        change.needsWholeCopy = true
    }

    /// The step from format 1. A damaged slot stays damaged.
    func giveSlotsKeyPairs() throws {
        try store(
            slots: slots().map { try $0.isIntact(in: master.header) ? $0.pairedWithoutCredential(master: master) : $0 })
    }

    func renewPairs(of openers: [Keystore.Opener]) throws {
        try store(
            slots: slots().map { slot in
                try openers.first { $0.slot == slot }.map { try slot.paired(under: $0.slotKey, master: master) } ?? slot
            })
    }

    /// Seals everything under a new master key, and hands that to every slot.
    ///
    /// - Parameter leavingDamageBehind: Whether to go on although a record does not open. It could never be repaired then.
    func changeMasterKey(leavingDamageBehind: Bool) throws {
        let renewed = Transaction(
            database: database,
            master: try MasterKey.generate(keystore: master.header.id, generation: master.header.generation &+ 1))
        var rows: [(record: Record, sealed: Bytes)] = []
        let damaged = try visitEvery { rows.append(($0, try renewed.seal($0, secret: $1))) }
        guard damaged == 0 || leavingDamageBehind else { throw KeystoreError.rekeyWouldLose(damagedRecords: damaged) }
        let notes = storedNotes()
        let history = try storedHistory().map(\.json)
        for table in ["terms", "notes", "history"] { try database.run("DELETE FROM \(table)") }
        for (record, sealed) in rows {
            try renewed.file(record, sealed: sealed)
            if let note = notes[record.id] { try renewed.store(note: note, of: record.id) }
        }
        try renewed.append(stored: history)
        try store(slots: slots().map { try $0.handedOver(from: master, to: renewed.master) })
        try renewed.master.header.replace(in: database)
        master = renewed.master
    }
}
