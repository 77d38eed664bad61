import Cryptography
import Encodings
import POSIX
import TestSupport
import Testing

@testable import Keystore

/// From a released keystore of format 1, which has a passphrase and a key file.
@Suite struct MigrationTests {
    private let folder: ScratchFolder
    private let path: String
    private let keyFile: KeyFile
    private let passphrase: Passphrase

    init() throws {
        folder = try ScratchFolder()
        path = folder.file("keystore.db")
        try Files.overwrite(path, with: fixture("format-1/keystore.db"))
        keyFile = KeyFile(try SecretBytes(fixture("format-1/key")), name: "key")
        passphrase = Passphrase(try SecretBytes(Bytes(fixture("format-1/passphrase").dropLast())))
    }

    private func unlock(_ method: any UnlockMethod, isPassive: Bool = false) throws -> Keystore {
        try KeystoreFile(path: path, isPassive: isPassive).unlock(with: [method])
    }

    private func secrets(in keystore: Keystore) throws -> [String: Bytes] {
        var found: [String: Bytes] = [:]
        _ = try keystore.read { try $0.visitEvery { found[$0.id] = Bytes($1) } }
        return found
    }

    private func unconvertedKinds() throws -> [Slot.Kind] {
        try KeystoreFile(path: path).slots.filter(\.isUnconverted).map(\.kind)
    }

    @Test func eachSlotIsConvertedAtItsFirstUseAndTheKeyChangesThen() throws {
        let original = try unlock(keyFile, isPassive: true)
        let before = try secrets(in: original)
        #expect(original.master.header.format == 1 && before.count == 3)
        var keys = [original.master.secret.bytes]

        for (method, left) in [(keyFile, [.passphrase]), (passphrase, [])] as [(any UnlockMethod, [Slot.Kind])] {
            let keystore = try unlock(method)
            #expect(try secrets(in: keystore) == before)
            #expect(try keystore.read { try $0.history().count } == 4)
            #expect(try unconvertedKinds() == left)
            #expect(!keys.contains(keystore.master.secret.bytes))
            keys.append(keystore.master.secret.bytes)
        }
        #expect(try unlock(keyFile).master.secret.bytes == keys.last)
    }

    @Test func aSlotThatWasNeverShownOutlastsChangesOfKey() throws {
        let keystore = try unlock(keyFile)
        for _ in 0..<2 { try keystore.proven.removeSlot(id: keystore.proven.add(RecoveryCode()).id) }
        #expect(try unlock(passphrase).names().count == 3)
    }

    @Test func aStepThatFailsUndoesTheWholeMigration() throws {
        try Connection(path: path).transaction(for: .writing) {
            try $0.script("CREATE TABLE removals (taken)")
        }
        let before = try Files.read(path, limit: 1 << 20)
        #expect(try unlock(keyFile).names().count == 3)
        #expect(try Files.read(path, limit: 1 << 20) == before)
    }

    @Test func aNewerFileIsRefusedEvenIfItWasOpenAlready() throws {
        let keystore = try unlock(keyFile)
        try Connection(path: path).transaction(for: .writing) { try $0.script("PRAGMA user_version = 3") }
        #expect(failure { try KeystoreFile.open(path) } == .keystoreTooNew)
        #expect(failure { try keystore.names() } == .keystoreTooNew)
    }
}
