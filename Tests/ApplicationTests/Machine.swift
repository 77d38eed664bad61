import Cryptography
import Encodings
import Inventory
import Keystore
import POSIX
import Synchronization
import Syncing
import TestSupport
import TiqrClient

/// A keystore with a clock of its own, and its own view of a sync folder.
final class Machine: Sendable {
    /// Files reach it only when the test delivers them.
    final class Folder: SyncFolder {
        typealias File = (name: String, content: Bytes)

        let millisecondsLeft: Int = 1000
        private let files: Mutex<[String: Bytes]> = Mutex([:])
        private let written: Mutex<[File]> = Mutex([])

        func digestOfListing() -> String? { versions().sorted(by: <).description }
        func versions() -> [String: String] { files.withLock { $0.mapValues(Self.version) } }
        func read(_ name: String) -> Bytes { files.withLock { $0[name] ?? [] } }

        func write(_ content: Bytes, as name: String) -> String {
            receive((name, content))
            written.withLock { $0.append((name, content)) }
            return Self.version(of: content)
        }

        func receive(_ file: File) { files.withLock { $0[file.name] = file.content } }

        func takeWritten() -> [File] { written.withLock { exchange(&$0, with: []) } }

        private static func version(of content: Bytes) -> String { Hex.encode(Bytes(content.suffix(8))) }
    }

    private static let keyFile: Result<KeyFile, any Error> = Result { KeyFile(try SecretBytes(countingKey), name: "") }

    /// Three keystores that have joined one folder. Machines start as copies, since joining takes a slow derivation.
    private static let templates: Result<[Bytes], any Error> = Result {
        let scratch = try ScratchFolder()
        let folder = Folder()
        return try (0..<3).map { number in
            let keystore = try KeystoreFile.create(at: scratch.file("\(number).db"), methods: [keyFile.get()])
            let joined = try folder.versions().keys.first.map { try Backup.Sealed(folder.read($0), name: $0) }
            try keystore.proven.startSyncing(folder: "", passphrase: secret("of the folder"), joining: joined)
            _ = try SyncRound.run(for: keystore, isThorough: false) { _, _ in folder }
            return try Files.read(keystore.path, limit: 1 << 20)
        }
    }

    let keystore: Keystore
    let folder: Folder = Folder()
    let client: TiqrClient
    private let scratch: ScratchFolder

    init(number: Int, server: FakeServer, secondsBehind: Int) throws {
        scratch = try ScratchFolder()
        let path = scratch.file("keystore.db")
        try Files.overwrite(path, with: Self.templates.get()[number])
        guard let file = try KeystoreFile.open(path) else { throw KeystoreError.noSafetyCopy(path: path) }
        keystore = try file.unlock(with: [Self.keyFile.get()])
        client = TiqrClient(
            keystore: keystore, http: server, wire: Wire(),
            now: { Timestamp(seconds: Timestamp.now.seconds - secondsBehind) })
    }

    /// What each command does first.
    func catchUp() throws { _ = try SyncRound.run(for: keystore, isThorough: false) { [folder] _, _ in folder } }

    func enroll() throws {
        var choices = EnrollmentChoices()
        choices.replaces = true
        _ = try client.commit(client.prepare(enrollmentLink()), choices: choices)
    }

    func logIn() throws {
        let candidates = try client.candidates(for: loginLink())
        let login = try client.prepare(loginLink(), as: candidates.choices[0], isNamed: false, among: candidates)
        _ = try client.commit(login, choices: LoginChoices())
    }

    /// Also those that are removed, in the order in which logins would try them.
    func stored() throws -> [(record: Record, secret: Bytes)] {
        var secrets: [String: Bytes] = [:]
        var records: [Record] = []
        _ = try keystore.read {
            try $0.visitEvery { record, secret in
                secrets[record.id] = Bytes(secret)
                if Identity(record) != nil { records.append(record) }
            }
        }
        return SecretLine(records).records.map { ($0, secrets[$0.id] ?? []) }
    }
}
