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
    package func slots() throws -> [SlotSummary] {
        try read { records in try records.slots().map { try summary(of: $0, under: records.master) } }
    }

    fileprivate func summary(of slot: Slot, under master: MasterKey) throws -> SlotSummary {
        let label = try slot.label(under: master)
        return SlotSummary(
            slot: slot, name: label.name, addedAt: label.addedAt, openedThisRun: proofs.contains { $0.slot == slot },
            isIntact: try slot.isAuthentic(under: master))
    }

    /// Migrates the file if need be, gives the slots that were just opened pairs of their own, and changes the master key.
    ///
    /// Best effort: a keystore that is read-only, busy or damaged works on as it is.
    func convertOldSlots() {
        let openers = access.withLock { $0.openers }
        guard openers.contains(where: \.slot.isUnconverted) else { return }
        try? write(.provisional, for: .noting) { records in
            // Another process may have done it since.
            guard
                try records.slots().contains(where: { slot in slot.isUnconverted && openers.contains { $0.slot == slot }
                })
            else { return }
            try records.database.checkStructure()
            try Schema.migrate(records)
            try records.renewPairs(of: openers.filter(\.slot.isUnconverted))
            try records.changeMasterKey(leavingDamageBehind: false)
        }
        // This finds the new master key.
        try? read { _ in }
    }
}

extension ProvenKeystore {
    /// A key that already has a slot keeps it: with two, removing one would not revoke the key.
    package func add(keyFile: KeyFile) throws -> SlotSummary {
        let header = master.header
        let known = try keystore.slots().first {
            try $0.kind == .keyFile && $0.isIntact
                && $0.slot.masterKey(under: keyFile.key(for: $0.slot.parameters), header: header) != nil
        }
        return try known ?? add(keyFile)
    }

    /// There is one passphrase, so a new one takes the place of the old. Whenever a slot goes, the master key changes.
    ///
    /// - Parameter earlier: The slots that the same device had, whose place this one takes.
    package func add(_ method: any UnlockMethod, replacing earlier: [Slot] = []) throws -> SlotSummary {
        let new = try Keystore.Opener(new: method)
        func isReplaced(_ slot: Slot) -> Bool {
            (new.slot.kind == .passphrase && slot.kind == .passphrase)
                || (!slot.kind.isPortable && earlier.contains(slot))
        }
        return try changeSlots { access in
            access.openers = [new] + access.openers.filter { !isReplaced($0.slot) }
            access.proofs = access.proofs.map { isReplaced($0.slot) ? new : $0 }
        } by: { records, slots in
            let added = try new.slot.paired(under: new.slotKey, master: records.master).labelled(
                for: method, master: records.master)
            try records.store(slots: slots.filter { !isReplaced($0) } + [added])
            let summary = try keystore.summary(of: added, under: records.master)
            if slots.contains(where: isReplaced) { try records.changeMasterKey(leavingDamageBehind: true) }
            return summary
        }
    }

    /// Refuses unless this run has shown the credential of a slot that stays, and a whole portable slot stays.
    package func removeSlot(id: String) throws {
        try changeSlots { access in
            access.proofs.removeAll { $0.slot.id == id }
        } by: { records, slots in
            guard slots.contains(where: { $0.id == id }) else { throw SlotError.noSuchSlot(id: id) }
            let staying = slots.filter { $0.id != id }
            guard
                try staying.isEmpty
                    || staying.contains(where: { try $0.kind.isPortable && $0.isAuthentic(under: records.master) })
            else {
                throw SlotError.onlyDevicesWouldStay
            }
            guard proofs.contains(where: { $0.slot.id != id }) else { throw SlotError.wouldLockOut(id: id) }
            try records.store(slots: staying)
            try records.changeMasterKey(leavingDamageBehind: true)
        }
    }

    /// Changes the master key, and keeps only the slots of this run's credentials, each with a new key pair.
    package func rekey() throws {
        let proofs = proofs
        guard proofs.contains(where: \.slot.kind.isPortable) else { throw SlotError.onlyDevicesWouldStay }
        try changeSlots { _ in
        } by: { records, slots in
            try records.store(slots: slots.filter { slot in proofs.contains { $0.slot == slot } })
            try records.renewPairs(of: proofs)
            try records.changeMasterKey(leavingDamageBehind: false)
        }
    }

    private func changeSlots<Result>(
        then committed: @escaping (inout Keystore.Access) -> Void, by body: (Transaction, [Slot]) throws -> Result
    ) throws -> Result {
        guard !keystore.file.isPassive else { throw KeystoreError.isSideFile(path: keystore.path) }
        let proofs = proofs
        return try keystore.write(.ordinary, for: .writing, then: committed) { records in
            // Two processes must not each remove the slot that the other relies on.
            guard try proofs.map(\.slot).allSatisfy(records.slots().contains) else { throw KeystoreError.keysChanged }
            try Schema.migrate(records)
            try records.renewPairs(
                of: proofs.filter { proof in try records.slots().contains { $0 == proof.slot && $0.isUnconverted } })
            let keyID = records.master.header.keyID
            let result = try body(records, records.slots())
            if records.master.header.keyID != keyID { records.revokeOldCopies() }
            return result
        }
    }
}
