import Failures
import POSIX

/// A keystore that is still locked: what can be known and done without its master key.
///
/// Its header and slots are those of the moment at which it was read.
package final class KeystoreFile: Sendable {
    package let path: String
    package let slots: [Slot]
    let header: KeystoreHeader
    /// Whether unlocking leaves the file as it is, and its changes make no safety copy.
    package let isPassive: Bool
    private let connection: Connection

    /// Nil if there is no file.
    package static func open(_ path: String, isPassive: Bool = false) throws -> KeystoreFile? {
        try Files.requireNoBrokenLink(on: path)
        return Files.exists(path) ? try KeystoreFile(path: path, isPassive: isPassive) : nil
    }

    convenience init(path: String, isPassive: Bool = false) throws {
        try self.init(Connection(path: path), isPassive: isPassive || SideFiles(of: path).isOneItself)
    }

    private init(_ connection: Connection, isPassive: Bool) throws {
        (header, slots) = try connection.transaction(for: .reading) { database in
            let header = try Self.header(in: database)
            return (header, try Slot.all(in: database, of: header))
        }
        self.isPassive = isPassive
        path = connection.path
        self.connection = connection
    }

    package func has(_ kind: Slot.Kind) -> Bool { slots.contains { $0.kind == kind } }

    /// Every method has to open a slot: a wrong one is never passed over for the next.
    package func unlock(with methods: [any UnlockMethod]) throws -> Keystore {
        // A prompt may have waited for hours, while the passphrase was changed elsewhere.
        let present = try KeystoreFile(connection, isPassive: isPassive)
        let opened = try methods.map(present.requireSlot)
        guard let master = opened.first?.master else { throw Fault("no way to unlock was given") }
        let openers = opened.map(\.opener)
        let keystore = Keystore(
            file: present, access: .init(master: master, slots: present.slots, openers: openers, proofs: openers))
        if !isPassive { keystore.convertOldSlots() }
        return keystore
    }

    /// Nil unless what opened the other keystore opens this file too. No device is asked, and no key is derived again.
    func unlock(as other: Keystore) throws -> Keystore? {
        try other.access.withLock { $0 }.renewed(for: header, slots: slots).map { Keystore(file: self, access: $0) }
    }

    package func damagedSlotCount() throws -> Int { try slots.count { try !isIntact($0) } }

    package func isIntact(_ slot: Slot) throws -> Bool { try slot.isIntact(in: header) }

    package func checkStructure() throws { try transaction(for: .reading) { try $0.checkStructure() } }

    func transaction<Value>(for purpose: Connection.Purpose, _ body: (Database) throws -> Value) throws -> Value {
        try connection.transaction(for: purpose, body)
    }

    static func header(in database: Database) throws -> KeystoreHeader {
        // A later version may have migrated the file since it was opened.
        let format = try database.integer("PRAGMA user_version")
        try Schema.check(format: format, of: database.path)
        let rows = try database.rows("SELECT id, key_id, key_check FROM keystore") {
            KeystoreHeader(id: $0.text(0), keyID: $0.text(1), keyCheck: $0.blob(2), format: max(1, format))
        }
        guard let header = rows.first, rows.count == 1 else {
            throw KeystoreError.damaged(path: database.path, .noHeader)
        }
        return header
    }

    /// Nil if the method opens none.
    func openSlot(with method: any UnlockMethod) throws -> (master: MasterKey, opener: Keystore.Opener)? {
        // There is at most one passphrase. A file that claims many must not cost a derivation for each.
        for slot in slots.filter(method.mayOpen).prefix(method.kind == .passphrase ? 1 : .max) {
            guard try isIntact(slot) else { continue }
            let slotKey = try method.key(for: slot.parameters)
            guard let secret = try slot.masterKey(under: slotKey, header: header) else { continue }
            guard let master = try MasterKey(secret, header: header) else {
                throw KeystoreError.damaged(path: path, .headerAndKeyDiffer)
            }
            return (master, Keystore.Opener(slot: slot, slotKey: slotKey, method: method))
        }
        return nil
    }

    private func requireSlot(for method: any UnlockMethod) throws -> (master: MasterKey, opener: Keystore.Opener) {
        let readings = try method.readings()
        for reading in readings {
            if let opened = try openSlot(with: reading) { return opened }
        }
        let damaged = try slots.filter { try !isIntact($0) }
        guard !damaged.contains(where: { !$0.kind.isKnown }), damaged.count < slots.count else {
            throw KeystoreError.damaged(path: path, .slot)
        }
        if let own = damaged.first(where: { slot in readings.contains { $0.mayOpen(slot) } }) {
            throw SlotError.damaged(id: own.id, own.kind)
        }
        throw try method.refusal(by: self)
    }
}
