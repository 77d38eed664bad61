import Cryptography
import Encodings
import JSONCoding
import OCRA
import POSIX
import TestSupport
import Testing
import TiqrClient

@testable import Keystore

/// A released keystore, on a medium that cannot be written.
@Suite struct Format1Tests {
    private let folder: ScratchFolder
    private let keystore: Keystore
    private var content: Bytes

    init() throws {
        folder = try ScratchFolder()
        content = try fixture("format-1/keystore.db")
        // File modes do not stop root, but SQLite only reads a file whose write version it does not know.
        let writeVersionOffset = 18
        content[writeVersionOffset] = 3
        try Files.overwrite(folder.file("keystore.db"), with: content, mode: 0o400)
        let key = KeyFile(try SecretBytes(fixture("format-1/key")), name: "key")
        keystore = try KeystoreFile(path: folder.file("keystore.db")).unlock(with: [key])
    }

    @Test(arguments: ["ann", "zoë", "dan smith"])
    func itStillLogsIn(user: String) throws {
        let digits = try #require(try JSON(parsing: fixture("format-1/secrets.json"))[user].string)
        let client = TiqrClient(keystore: keystore, http: FakeServer(), wire: Wire())
        let identity = try #require(
            try keystore.read { try $0.all() }.records.first { $0.user == user }.flatMap(Identity.init))
        let link = try loginLink("\(Form.escape(user))@\(identity.service)")
        let login = try client.prepare(link, as: identity, isNamed: false, among: client.candidates(for: link))
        let suite = try OCRASuite(identity.suite)
        let expected = try suite.response(key: #require(Hex.decode(digits.utf8)), input: link.input(for: suite))

        #expect(try client.respondOffline(to: login, choices: LoginChoices(pin: secret("1234"))).response == expected)
        #expect(try Files.read(keystore.path, limit: 1 << 20) == content)
    }

    @Test func itIsReadButNeitherWrittenNorMigrated() throws {
        #expect(try keystore.read { try $0.history().count } == 4)
        #expect(
            failure { try keystore.write { try $0.insert(record("new"), secret: secret("s")) } } == .keystoreUnwritable)
        #expect(try Files.read(keystore.path, limit: 1 << 20) == content)
        #expect(try Files.names(in: folder.path) == ["keystore.db"])
    }
}
