import Cryptography
import Encodings
import Glibc
import POSIX

extension KeystoreFile {
    /// Creates an empty keystore with a slot for each method. It fails if another got there first.
    package static func create(at path: String, methods: [any UnlockMethod]) throws -> Keystore {
        let master = try MasterKey.generate(keystore: Random.hex(bytes: 16))
        let openers = try methods.map { try Keystore.Opener(new: $0) }
        let slots = try openers.map {
            try $0.slot.paired(under: $0.slotKey, master: master).labelled(for: $0.method, master: master)
        }
        try publish(at: path, master: master, slots: slots) { _ in }
        let keystore = Keystore(
            file: try KeystoreFile(path: path),
            access: .init(master: master, slots: slots, openers: openers, proofs: openers))
        keystore.updateSafetyCopy(settingAside: true)
        return keystore
    }

    /// The file is built in memory and published whole, so no process ever sees half a keystore.
    static func publish(at path: String, master: MasterKey, slots: [Slot], fill: (Transaction) throws -> Void) throws {
        let database = try Database(path: nil)
        try Schema.create(format: master.header.format, in: database)
        try master.header.replace(in: database)
        for slot in slots { try slot.insert(into: database) }
        try fill(Transaction(database: database, master: master))
        try ChangeLog(database: database, header: master.header).append(Change(needsWholeCopy: true))
        try publish(database.serialized(), at: path)
    }

    static func publish(_ image: Bytes, at path: String) throws {
        try withFolderLocked(Files.folder(of: path)) {
            guard !Files.exists(path) else { throw KeystoreError.exists(path: path) }
            Journal(ofKeystoreAt: path).setAside()
            try image.withUnsafeBytes { try Files.publishPrecious($0, at: path) }
        }
    }

    /// The same, but simultaneous first runs all get the one keystore.
    package static func createOrShare(at path: String, methods: [any UnlockMethod]) throws -> Keystore {
        do { return try create(at: path, methods: methods) } catch KeystoreError.exists {
            return try KeystoreFile(path: path).unlock(with: methods)
        }
    }

    /// Renames a keystore that nobody can open any more, so that a new one can take its place. Returns its new path.
    package static func setAside(_ path: String) throws -> String {
        // Opening it undoes a write that a crash left half done, while the journal still lies beside it.
        _ = try? KeystoreFile(path: path)
        let aside = "\(path).locked-\(Timestamp.now.rfc3339.prefix(10))-\(Random.hex(bytes: 2))"
        do { try Files.move(path, to: aside) } catch {
            throw KeystoreError.unwritable(path: path, reason: error.reason)
        }
        return aside
    }

    private static func withFolderLocked(_ path: String, _ body: () throws -> Void) throws {
        do { try Files.makeFolders(path) } catch { throw KeystoreError.unwritable(path: path, reason: error.reason) }
        // Publishing is safe without the lock, so a folder that cannot be locked soon is no reason to fail.
        try Files.withLockIfPossible(onFolder: path, milliseconds: Database.patienceMilliseconds, body)
    }
}

extension Keystore {
    /// A new keystore that opens as this one does.
    func publishSibling(at path: String, fill: (Transaction) throws -> Void) throws {
        let (master, slots) = access.withLock { ($0.master, $0.slots) }
        try KeystoreFile.publish(at: path, master: master, slots: slots, fill: fill)
    }
}

extension KeystoreHeader {
    func replace(in database: Database) throws {
        try database.run("DELETE FROM keystore")
        try database.run("INSERT INTO keystore VALUES (?, ?, ?)", .text(id), .text(keyID), .blob(keyCheck))
    }
}
