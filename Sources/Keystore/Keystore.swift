import Cryptography
import Glibc
import Support

/// An unlocked keystore. Threads may share it.
package final class Keystore: Sendable {
    /// A credential that was given in this run, and the slot that it opened.
    struct Proof: Sendable {
        let slot: Slot
        let credential: Credential
    }

    package let file: KeystoreFile
    let master: MasterKey
    /// Empty if the key came from the cache.
    let proofs: [Proof]
    let pendingEvents: Monitor<PendingEvents> = Monitor(PendingEvents())
    private let isStructureChecked: Monitor<Bool> = Monitor(false)

    init(file: KeystoreFile, master: MasterKey, proofs: [Proof]) {
        self.file = file
        self.master = master
        self.proofs = proofs
    }

    package var path: String { file.path }

    package var wasOpenedByPassphrase: Bool { proofs.contains { $0.credential.kind == .passphrase } }

    package func read<Result>(_ body: (Transaction) throws -> Result) throws -> Result {
        try file.database.update { database in
            try database.transaction(writing: false) { try body(begin(database)) }
        }
    }

    /// A record with its secret. Straight after the look-up that found it, the file is not locked and read again.
    package func open(id: String) throws -> (record: Record, secret: SecretBytes) {
        let recent = try file.database.update { database -> (Record, SecretBytes)? in
            guard let (record, sealed, age) = database.justFound, record.id == id, age.milliseconds < 10 else {
                return nil
            }
            return try database.scratch.lend(count: sealed.count) { room in
                try master.open(envelope: sealed, id: id, kind: record.kind, into: room)?.splitLengthPrefixed()
                    .map { (record, try SecretBytes(copying: $0.rest)) }
            }
        }
        return try recent ?? read { try $0.open(id: id) }
    }

    /// All of `body` is on disk when this returns, or none of it.
    @discardableResult
    package func write<Result>(_ body: (Transaction) throws -> Result) throws -> Result {
        try file.database.update { database in
            try database.script("PRAGMA synchronous = EXTRA")
            return try write(to: database, checksStructure: true, body)
        }
    }

    /// For notes and history, which are not worth a wait or an error.
    func writeIfPossible(_ body: (Transaction) throws -> Void) {
        file.database.update { database in
            guard !database.isReadOnly else { return }
            // Without the last sync a power cut may undo this write, but it cannot damage the file.
            database.wait(milliseconds: 1000)
            try? database.script("PRAGMA synchronous = FULL")
            defer { database.wait(milliseconds: Database.patienceMilliseconds) }
            try? write(to: database, checksStructure: database.isSmall, body)
        }
    }

    /// Fails now if a write is bound to fail later, when a one-time link would already be spent.
    package func checkWritable() throws {
        let real = Files.resolved(path) ?? path
        guard access(real, W_OK) == 0, access(Files.folder(of: real), W_OK) == 0 else {
            throw Failure.unwritable(path, SystemError().reason)
        }
        if !isStructureChecked.update({ $0 }) { try write { _ in } }
    }

    private func write<Result>(
        to database: Database, checksStructure: Bool, _ body: (Transaction) throws -> Result
    ) throws -> Result {
        try database.transaction(writing: true) {
            let transaction = try begin(database)
            // Writing through a damaged page pointer or page count could overwrite records that are still whole.
            try database.checkLength()
            if checksStructure, !isStructureChecked.update({ $0 }) {
                try database.checkStructure()
                isStructureChecked.update { $0 = true }
            }
            return try body(transaction)
        }
    }

    private func begin(_ database: Database) throws -> Transaction {
        // After another process's `rekey`, whatever this one sealed could never be opened again.
        guard try KeystoreFile.header(in: database) == master.header else { throw Failure.rekeyed }
        return Transaction(database: database, master: master)
    }
}
