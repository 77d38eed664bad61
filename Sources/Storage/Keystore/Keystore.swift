import Glibc
import POSIX
import Synchronization

/// An unlocked keystore. Threads may share it.
package final class Keystore: Sendable {
    /// A way to unlock that was given in this run, and the slot that it opened.
    struct Proof: Sendable {
        let slot: Slot
        let method: any UnlockMethod
    }

    /// More than storing a secret adds to the file, or to its journal.
    private static let roomBytes: Int = 48 << 10

    package let file: KeystoreFile
    let master: MasterKey
    /// Empty if the key was remembered, or from a slot that any of the user's programs can open.
    let proofs: [Proof]
    let pendingEvents: Mutex<PendingEvents> = Mutex(PendingEvents())

    init(file: KeystoreFile, master: MasterKey, proofs: [Proof]) {
        self.file = file
        self.master = master
        self.proofs = proofs
    }

    package var path: String { file.path }

    package var wasOpenedByPassphrase: Bool { proofs.contains { $0.slot.kind.isTyped } }

    /// The same keystore, but one that cannot change its slots.
    package var unproven: Keystore { Keystore(file: file, master: master, proofs: []) }

    package func read<Result>(_ body: (Transaction) throws -> Result) throws -> Result {
        try file.transaction(for: .reading) { try body(begin($0)) }
    }

    /// All of `body` is in the file at the path when this returns, or none of it. It may run more than once.
    @discardableResult
    package func write<Result>(_ body: (Transaction) throws -> Result) throws -> Result {
        try file.transaction(for: .writing) { try body(begin($0)) }
    }

    /// For notes and history, which are not worth a wait or an error.
    func writeIfPossible(_ body: (Transaction) throws -> Void) {
        try? file.transaction(for: .noting) { try body(begin($0)) }
    }

    /// Makes a real write, so that a full or read-only disk fails now, and not after a one-time link is spent.
    package func checkWritable() throws {
        let real = Files.resolved(path) ?? path
        guard access(real, W_OK) == 0, access(Files.folder(of: real), W_OK) == 0 else {
            throw KeystoreError.unwritable(path: path, reason: SystemError().reason)
        }
        // An empty transaction writes nothing. The first of these grows the file, and the second fills a journal.
        try write {
            try $0.database.run("INSERT OR REPLACE INTO notes VALUES ('', zeroblob(?))", .integer(Self.roomBytes))
        }
        try write { try $0.database.run("DELETE FROM notes WHERE record = ''") }
    }

    private func begin(_ database: Database) throws -> Transaction {
        // After another process's `rekey`, whatever this one sealed could never be opened again.
        guard try KeystoreFile.header(in: database) == master.header else { throw KeystoreError.keysChanged }
        return Transaction(database: database, master: master)
    }
}
