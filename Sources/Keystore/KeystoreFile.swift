import Cryptography
import Glibc
import Support

/// A keystore that is still locked: what can be known and done without its master key.
package final class KeystoreFile: Sendable {
    package let path: String
    package let slots: [Slot]
    let header: Header
    let database: Monitor<Database>

    /// Nil if there is no file.
    package static func open(_ path: String) throws -> KeystoreFile? {
        Files.exists(path) ? try KeystoreFile(path: path) : nil
    }

    init(path: String) throws {
        guard access(path, R_OK) == 0, !Files.isFolder(path) else {
            let reason = SystemError(Files.isFolder(path) ? EISDIR : errno).reason
            throw Failure(
                .keystoreUnwritable, "cannot open the keystore \(path): \(reason)",
                hint: "check its permissions, or name the keystore's file with --keystore")
        }
        let database = try Database(path: path)
        try Self.checkSignature(of: database)
        try database.script(
            "PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON; PRAGMA cell_size_check = ON;"
                + "PRAGMA temp_store = MEMORY")
        (header, slots) = try database.transaction(writing: false) {
            (try Self.header(in: database), try Slot.all(in: database))
        }
        self.path = path
        self.database = Monitor(database)
    }

    package func has(_ kind: Slot.Kind) -> Bool { slots.contains { $0.kind == kind } }

    /// Every credential has to open a slot: a wrong one is never passed over for the next.
    package func unlock(with credentials: [Credential]) throws -> Keystore {
        let opened = try credentials.map { credential in
            guard let (slot, master) = try unwrap(with: credential) else { throw try refusal(of: credential) }
            return (master: master, proof: Keystore.Proof(slot: slot, credential: credential))
        }
        guard let master = opened.first?.master else { throw Failure.fault("no credential was given") }
        return Keystore(file: self, master: master, proofs: opened.map(\.proof))
    }

    package func damagedSlotCount() throws -> Int { try slots.count { try !$0.isIntact(in: header) } }

    package func checkStructure() throws {
        try database.update { database in try database.transaction(writing: false, database.checkStructure) }
    }

    static func header(in database: Database) throws -> Header {
        // A later version may have migrated the file since it was opened.
        let format = try database.integer("PRAGMA user_version")
        guard format <= Format.version else { throw Failure.tooNew(database.path, format: format) }
        let rows = try database.rows("SELECT id, key_id, key_check FROM keystore") {
            Header(id: $0.text(0), keyID: $0.text(1), keyCheck: $0.blob(2))
        }
        guard let header = rows.first, rows.count == 1 else { throw Failure.damaged(database.path, "it has no header") }
        return header
    }

    /// Judges the raw header, so that SQLite never touches a foreign file or a newer format.
    private static func checkSignature(of database: Database) throws {
        guard let start = database.firstBytes(100), start.starts(with: "SQLite format 3\0".utf8),
            start[68...].bigEndian(UInt32.self).map(Int.init) == Format.applicationID,
            let format = start[60...].bigEndian(UInt32.self).map(Int.init), format > 0
        else {
            throw Failure(
                .keystoreDamaged, "\(database.path) is \(database.fileSize == 0 ? "empty" : "damaged, or no keystore")",
                hint: "name another file with --keystore (a missing one is created), and restore a backup into it")
        }
        guard format <= Format.version else { throw Failure.tooNew(database.path, format: format) }
    }

    private func unwrap(with credential: Credential) throws -> (Slot, MasterKey)? {
        // There is at most one passphrase. A file that claims many must not cost a derivation for each.
        let candidates = slots.filter { $0.kind == credential.kind }.prefix(credential.kind == .passphrase ? 1 : .max)
        for slot in candidates {
            guard let secret = try slot.unwrap(with: credential, header: header) else { continue }
            guard let master = try MasterKey(secret, header: header) else {
                throw Failure.damaged(path, "its header does not match its key")
            }
            return (slot, master)
        }
        return nil
    }

    private func refusal(of credential: Credential) throws -> Failure {
        guard try damagedSlotCount() == 0, !slots.isEmpty else {
            return .damaged(path, "a slot that holds its key is corrupt, or has costs out of bounds")
        }
        switch (credential, has(credential.kind)) {
        case (.passphrase(let typed), true):
            let isPadded = typed.read { $0.trimmed.count < $0.count }
            return Failure(
                .wrongCredential, "wrong passphrase",
                hint: isPadded
                    ? "white space at its start or end counts as part of it" : "check the keyboard layout and Caps Lock"
            )
        case (.passphrase, false):
            return Failure(.wrongCredential, "this keystore has no passphrase", hint: "open it with --key-file")
        case (.keyFile(_, let name), true):
            return Failure(.wrongCredential, "\(name) is not a key file of \(path)", hint: "check both paths")
        case (.keyFile, false):
            return Failure(
                .wrongCredential, "this keystore has no key file",
                hint: "leave out --key-file and TIQR_KEY_FILE to use its passphrase")
        }
    }
}
