import Cryptography
import Glibc
import POSIX
import Synchronization

/// An unlocked keystore. Threads may share it.
package final class Keystore: Sendable {
    /// A way to unlock that was given in this run, and the slot that it opened.
    struct Opener: Sendable {
        let slot: Slot
        let slotKey: SecretBytes
        let method: any UnlockMethod
    }

    struct Access: Sendable {
        var master: MasterKey
        /// As they were under that master key.
        var slots: [Slot]
        /// They find the master key again after it has been changed, by this process or another.
        var openers: [Opener]
        /// The openers that show who is there. A keyring does not, since any of the user's programs can use it.
        var proofs: [Opener]
    }

    /// What a write is part of, which tells an observer how long it may take over it.
    package enum Occasion: Sendable {
        case ordinary
        case duringLogin
        /// Another write follows soon, so no observer is told.
        case provisional
    }

    package typealias Observer = @Sendable (Keystore, Occasion) -> Void

    /// More than storing a secret adds to the file, or to its journal.
    private static let roomBytes: Int = 48 << 10

    package let file: KeystoreFile
    let access: Mutex<Access>
    let pendingEvents: Mutex<PendingEvents> = Mutex(PendingEvents())
    private let observer: Mutex<Observer?> = Mutex(nil)

    init(file: KeystoreFile, access: Access) {
        self.file = file
        self.access = Mutex(access)
    }

    var master: MasterKey { access.withLock { $0.master } }
    var proofs: [Opener] { access.withLock { $0.proofs } }

    package var path: String { file.path }
    /// Random, and the same in its copies and after a change of key.
    package var id: String { master.header.id }

    package var wasOpenedByPassphrase: Bool { proofs.contains { $0.slot.kind.isTyped } }

    /// The same keystore, but one that cannot change its slots.
    package var unproven: Keystore {
        var access = access.withLock { $0 }
        access.proofs = []
        return Keystore(file: file, access: access)
    }

    /// Goes on working after a change of key that was made through `other`, whatever opened this one.
    package func follow(_ other: Keystore) {
        let openers = other.access.withLock { $0.openers }
        access.withLock { $0.openers = openers + $0.openers }
    }

    /// From now on, calls `observer` after each change of the secrets.
    package func observeChanges(_ observer: Observer?) { self.observer.withLock { $0 = observer } }

    /// Tells the observer nothing until the function that is returned is called, and then tells it once. For batches.
    package func holdBackChanges() -> @Sendable () -> Void {
        let held = observer.withLock { $0.take() }
        return { [self] in held?(self, .ordinary) }
    }

    package func read<Result>(_ body: (Transaction) throws -> Result) throws -> Result {
        try file.transaction(for: .reading) { try body(begin($0)) }
    }

    /// All of `body` is in the file at the path when this returns, or none of it. It may run more than once.
    @discardableResult
    package func write<Result>(_ body: (Transaction) throws -> Result) throws -> Result { try write(.ordinary, body) }

    @discardableResult
    package func write<Result>(_ occasion: Occasion, _ body: (Transaction) throws -> Result) throws -> Result {
        try write(occasion, for: .writing, body)
    }

    /// - Parameter committed: Runs before the copies are brought up to date.
    func write<Result>(
        _ occasion: Occasion, for purpose: Connection.Purpose, then committed: ((inout Access) -> Void)? = nil,
        _ body: (Transaction) throws -> Result
    ) throws -> Result {
        let (result, change) = try file.transaction(for: purpose) { database in
            let transaction = try begin(database)
            let result = try body(transaction)
            if !transaction.change.isEmpty {
                try ChangeLog(database: database, header: transaction.master.header).append(transaction.change)
            }
            return (result, transaction.change)
        }
        let before = Keystore(file: file, access: access.withLock { $0 })
        access.withLock { committed?(&$0) }
        guard !change.isEmpty else { return result }
        updateSafetyCopy(settingAside: true)
        if change.revokes { revokeSideFiles(openedBy: before) }
        if occasion != .provisional, !change.recordIDs.isEmpty { observer.withLock { $0 }?(self, occasion) }
        return result
    }

    /// For notes and history, which are not worth a wait or an error.
    func writeIfPossible(_ body: (Transaction) throws -> Void) {
        try? file.transaction(for: .noting) { try body(begin($0)) }
    }

    /// Makes a real write, so that a full or read-only disk fails now, and not after a one-time link is spent.
    package func checkWritable() throws {
        let real = Files.resolved(path) ?? path
        guard Glibc.access(real, W_OK) == 0, Glibc.access(Files.folder(of: real), W_OK) == 0 else {
            throw KeystoreError.unwritable(path: path, reason: SystemError().reason)
        }
        // An empty transaction writes nothing. The first of these grows the file, and the second fills a journal.
        try write {
            try $0.database.run("INSERT OR REPLACE INTO notes VALUES ('', zeroblob(?))", .integer(Self.roomBytes))
        }
        try write { try $0.database.run("DELETE FROM notes WHERE record = ''") }
    }

    private func begin(_ database: Database) throws -> Transaction {
        let header = try KeystoreFile.header(in: database)
        let master = try access.withLock { access in
            guard access.master.header != header else { return access.master }
            // Whatever was sealed under the old key could never be opened again.
            guard let renewed = try access.renewed(for: header, slots: Slot.all(in: database, of: header)) else {
                throw KeystoreError.keysChanged
            }
            access = renewed
            return renewed.master
        }
        return Transaction(database: database, master: master)
    }
}

extension Keystore.Access {
    /// For a file with this header and these slots. Nil if neither the master key nor any opener fits it.
    func renewed(for header: KeystoreHeader, slots: [Slot]) throws -> Keystore.Access? {
        var found = try MasterKey(master.secret, header: header)
        for opener in openers where found == nil {
            let secret = try slots.first { $0 == opener.slot }?.masterKey(under: opener.slotKey, header: header)
            found = try secret.flatMap { try MasterKey($0, header: header) }
        }
        return found.map { Keystore.Access(master: $0, slots: slots, openers: openers, proofs: proofs) }
    }
}
