import Cryptography
import Encodings
import POSIX

/// The sync folder of a keystore, and what opens and seals the backups in it. It is a record that never leaves the keystore.
package struct SyncSettings: Sendable {
    private struct Details: RecordDetails {
        let folder: String
        /// In hex.
        let salt: String
    }

    /// What this machine knows of the folder. It is a note, so keeping it up to date changes no secret.
    package struct State: RecordDetails {
        /// A digest of the folder's listing, as it was when every file in it had been looked at.
        package var listing: String?
        /// By name: the version of each file that has been read or written.
        package var versions: [String: String]?
        /// By name: why a file was of no use.
        package var passedOver: [String: String]?
        package var writtenAt: Timestamp?
        /// The stamp of the revision that the folder has in full.
        package var writtenRevision: String?
        /// The `errno` of the last failure, and when the failures began.
        package var failure: Int32?
        package var failingSince: Timestamp?
    }

    static let kind: String = "sync"
    private static let keyLength: Int = 32

    package let folder: String
    package let state: State
    /// Whether the keystore has changed since the folder was last written.
    package let hasUnwrittenChanges: Bool
    /// The name of this keystore's file there. It differs on each machine, and for each copy on one machine.
    package let fileName: String
    private let id: String
    private let head: Backup.Head
    /// The key that the passphrase gives for `head`, and then the passphrase, for files with another salt.
    private let secrets: SecretBytes

    /// Nil if the keystore has no sync folder.
    package init?(of keystore: Keystore) throws {
        guard let found = try keystore.read({ try SyncSettings(in: $0) }) else { return nil }
        self = found
    }

    private init?(in records: Transaction) throws {
        guard let record = try records.syncRecord(), let details = record.details(as: Details.self),
            let salt = Hex.decode(details.salt.utf8)
        else { return nil }
        var stored: SecretBytes?
        try records.visit(id: record.id) { stored = try SecretBytes(copying: $1) }
        guard let stored, stored.count > Self.keyLength else { return nil }
        let header = records.master.header
        let path = records.database.path
        id = record.id
        folder = details.folder
        head = Backup.Head(salt: salt)
        secrets = stored
        state = try records.note(State.self, of: id).value
        hasUnwrittenChanges =
            try state.writtenRevision != ChangeLog(database: records.database, header: header).latest?.stamp
        fileName =
            "tiqr-\(header.id.prefix(8))-\(SideFiles.tag(for: Environment.machine + (Files.resolved(path) ?? path))).backup"
    }

    /// Whether a keystore has written it as its sync file, as opposed to a backup that was made by hand.
    package static func isFileName(_ name: String) -> Bool {
        let parts = name.split { $0 == "-" || $0 == "." }
        return parts.map(\.count) == [4, 8, 8, 6] && parts.first == "tiqr"
    }

    /// Nil if it has another passphrase. A stranger's file must not cost a login much time, so only the usual costs count.
    package func open(_ file: Backup.Sealed) throws -> Backup? {
        guard file.head.cost == head.cost else { return nil }
        let passphrase = try secrets.read { try SecretBytes(copying: .init(rebasing: $0[Self.keyLength...])) }
        do {
            return try file.open(with: file.head.salt == head.salt ? cipher() : Backup.cipher(passphrase, file.head))
        } catch BackupError.wrongPassphrase {
            return nil
        }
    }

    /// Hands `store` this keystore's file, and notes that the folder has it. `store` returns the file's version.
    ///
    /// A secret whose enrolment may still be on its way is held back. So a login elsewhere never judges it too early.
    package func write(from keystore: Keystore, by store: (Bytes) throws -> String) throws {
        var isWhole = true
        let (backup, revision) = try keystore.read { records in
            let backup = try Backup.of(records) { record in
                let isOnItsWay = record.standing.onItsWayUntil.map { $0 > .now } ?? false
                isWhole = isWhole && !isOnItsWay
                return !isOnItsWay
            }.backup
            return (backup, try ChangeLog(database: records.database, header: records.master.header).latest)
        }
        let version = try store(backup.sealed(under: cipher(), head: head))
        keystore.writeIfPossible { records in
            let notes = records.notes()
            try records.noteAsBackedUp(backup.records.filter { $0.isPresent && notes[$0.id]?.backedUpAt == nil })
            try records.update(State.self, noteOf: id) { state in
                state.versions = (state.versions ?? [:]).merging([fileName: version]) { $1 }
                state.writtenAt = .now
                state.writtenRevision = isWhole ? revision?.stamp : nil
                state.failure = nil
                state.failingSince = nil
            }
        }
    }

    /// Best effort, and no write if nothing changes.
    package func changeState(in keystore: Keystore, _ change: (inout State) -> Void) {
        var changed = state
        change(&changed)
        if changed != state { keystore.writeIfPossible { try $0.update(State.self, noteOf: id, change) } }
    }

    private func cipher() throws -> AESGCM {
        try AESGCM(key: secrets.read { try SecretBytes(copying: .init(rebasing: $0[..<Self.keyLength])) })
    }

    fileprivate static func store(folder: String, passphrase: SecretBytes, head: Backup.Head, in keystore: Keystore)
        throws
    {
        let record = try Record(
            kind: kind, subject: kind, terms: [], name: kind, user: "", isConfirmed: true, enrolledAt: .now,
            details: Details(folder: folder, salt: Hex.encode(head.salt)))
        let secrets = try head.cost.derive(from: passphrase, salt: head.salt).followed(by: passphrase)
        try keystore.write(.provisional) { records in
            try records.stopSyncing()
            try records.insert(record, secret: secrets)
        }
    }
}

extension KeystoreFile {
    /// A record's kind is in the clear, so this needs no key.
    package var hasSyncFolder: Bool {
        get throws {
            try transaction(for: .reading) {
                try $0.integer("SELECT 1 FROM records WHERE kind = ?", .text(SyncSettings.kind)) == 1
            }
        }
    }
}

extension ProvenKeystore {
    /// - Parameter joined: A file of the folder. Its salt is taken over, so that one key opens them all.
    package func startSyncing(folder: String, passphrase: SecretBytes, joining joined: Backup.Sealed?) throws {
        // A keystore that could not be migrated has no log, by which to tell what the folder lacks.
        guard master.header.format > 1 else { throw KeystoreError.damaged(path: keystore.path, .tables) }
        let head = joined.map { Backup.Head(salt: $0.head.salt) } ?? Backup.Head()
        try SyncSettings.store(folder: folder, passphrase: passphrase, head: head, in: keystore)
    }
}

extension Transaction {
    /// It leaves no mark, which would travel and stop a copy of this keystore on another machine too.
    package func stopSyncing() throws {
        guard let id = try syncRecord()?.id else { return }
        try unindex(id: id)
        try database.run("DELETE FROM records WHERE id = ?", .text(id))
        try database.run("DELETE FROM notes WHERE record = ?", .text(id))
        change.needsWholeCopy = true
    }

    fileprivate func syncRecord() throws -> Record? {
        try find(term: SyncSettings.kind) { $0.isSettings }.records.first
    }
}
