import Cryptography
import Encodings
import Failures
import Glibc
import POSIX
import Product

/// The records of a keystore, with no slot and no master key. `docs/formats.md` describes the file.
package struct Backup: Sendable {
    /// What stands before the sealed part, and is bound to it.
    package struct Head {
        /// It has a version of its own: the tables of a keystore can change while this stays.
        static let version: Int = 1
        static let magic: String = "TIQRBACK"
        static let length: Int = 20 + Argon2id.saltLength

        let cost: Argon2id
        let salt: Bytes

        init() {
            cost = .standard
            salt = Random.bytes(Argon2id.saltLength)
        }

        package init(parsing file: Bytes, name: String) throws {
            func number(at offset: Int) -> Int { file.dropFirst(offset).bigEndian(UInt32.self).map(Int.init) ?? 0 }
            guard file.starts(with: Self.magic.utf8) else {
                throw BackupError.damaged(name: name, file.starts(with: "SQLite".utf8) ? .isKeystore : .isNoBackup)
            }
            let version = number(at: 8)
            guard version <= Self.version else {
                throw KeystoreError.tooNew(path: name, format: version, newest: Self.version)
            }
            guard file.count >= Self.length, version == Self.version,
                let cost = Argon2id(memoryKiB: number(at: 12), passes: number(at: 16))
            else { throw BackupError.damaged(name: name, .header) }
            self.cost = cost
            salt = Bytes(file[20..<Self.length])
        }

        var bytes: Bytes {
            let numbers = [Self.version, cost.memoryKiB, cost.passes].flatMap { UInt32($0).bigEndianBytes }
            return Self.magic.bytes + numbers + salt
        }
    }

    /// A file that is whole, and waits for its passphrase.
    package struct Sealed: Sendable {
        fileprivate let name: String
        fileprivate let head: Bytes
        fileprivate let body: Bytes

        package init(path: String) throws {
            do {
                let file = try Descriptor.openForReading(path)
                try self.init(file.readAll(limit: file.fileSize == nil ? Limits.sourceBytes : sizeLimit), name: path)
            } catch let error as SystemError {
                throw BackupError.unreadable(path: path, error)
            }
        }

        package init(_ file: Bytes, name: String) throws {
            let content = Bytes(file.dropLast(checksumLength))
            head = try Head(parsing: file, name: name).bytes
            // The checksum has no key. It only tells a damaged file from a wrong passphrase.
            guard try HashFunction.sha256.hash(content).elementsEqual(file.suffix(checksumLength)) else {
                throw BackupError.damaged(name: name, .checksum)
            }
            self.name = name
            body = Bytes(content.dropFirst(Head.length))
        }

        package func open(passphrase: SecretBytes) throws -> Backup {
            let parsed = try Head(parsing: head, name: name)
            do { return try open(with: Backup.cipher(passphrase, parsed)) } catch BackupError.wrongPassphrase {
                let slip = try Passphrase(passphrase).slip {
                    try Backup.cipher($0, parsed).open(body, boundTo: head) != nil
                }
                throw BackupError.wrongPassphrase(name: name, slip)
            }
        }

        fileprivate func open(with cipher: AESGCM) throws -> Backup {
            guard let envelopes = try cipher.open(body, boundTo: head) else {
                throw BackupError.wrongPassphrase(name: name, nil)
            }
            return try Backup(envelopes: envelopes, name: name)
        }
    }

    /// By its first bytes.
    package static func isOne(at path: String) -> Bool {
        (try? Descriptor.open(path, flags: O_RDONLY | O_NONBLOCK).read(upTo: 8))?.elementsEqual(Head.magic.utf8) == true
    }

    private static let checksumLength: Int = 32
    private static let sizeLimit: Int = 1 << 30

    package private(set) var records: [Record] = []
    /// Each after its 32-bit length.
    private let envelopes: SecretBytes
    private let name: String

    package init(envelopes: SecretBytes, name: String) throws {
        self.envelopes = envelopes
        self.name = name
        var records: [Record] = []
        try visitAll { record, _ in records.append(record) }
        self.records = records
    }

    package func visitAll(_ visit: Transaction.Visitor) throws {
        try envelopes.read { all in
            var rest = all
            while !rest.isEmpty {
                guard let (envelope, more) = rest.splitLengthPrefixed(),
                    let (record, secret) = Record.parse(envelope: envelope)
                else { throw BackupError.damaged(name: name, .record) }
                try visit(record, secret)
                rest = more
            }
        }
    }

    /// Writes a new file, and reads it back.
    fileprivate func write(to path: String, passphrase: SecretBytes) throws {
        let head = Head()
        let cipher = try Self.cipher(passphrase, head)
        var file = try head.bytes + envelopes.read { try cipher.seal($0, boundTo: head.bytes) }
        file += try HashFunction.sha256.hash(file)
        try file.withUnsafeBytes { try Files.publishPrecious($0, at: path) }
        guard (try? Sealed(path: path).open(with: cipher))?.envelopes.matches(envelopes) == true else {
            throw BackupError.readsBackDifferently(path: path)
        }
    }

    private static func cipher(_ passphrase: SecretBytes, _ head: Head) throws -> AESGCM {
        try AESGCM(key: head.cost.derive(from: passphrase, salt: head.salt))
    }
}

extension ProvenKeystore {
    /// Returns the listed records that the backup holds, and the number of damaged records that it lacks.
    package func backUp(to path: String, passphrase: SecretBytes) throws -> OpenedRecords {
        try Passphrase(passphrase).checkAsNew()
        var found = OpenedRecords()
        let envelopes = try keystore.read { records in
            found = OpenedRecords()
            // Measured first, since guarded memory cannot grow.
            var size = 0
            found.damaged = try records.visitAll { size += try 4 + $0.envelopeHead().count + $1.count }
            return try SecretBytes(count: size) { room in
                var rest = room
                _ = try records.visitAll { record, secret in
                    let head = try record.envelopeHead()
                    let start = UInt32(clamping: head.count + secret.count).bigEndianBytes + head
                    guard start.count + secret.count <= rest.count else { throw Fault("the records changed") }
                    rest.copyBytes(from: start)
                    UnsafeMutableRawBufferPointer(rebasing: rest[start.count...]).copyMemory(from: secret)
                    rest = .init(rebasing: rest[(start.count + secret.count)...])
                    found.records.append(record)
                }
            }
        }
        try Backup(envelopes: envelopes, name: path).write(to: path, passphrase: passphrase)
        keystore.writeIfPossible { records in
            // A record that has changed since, by a new PIN, is not what the backup holds.
            for record in found.records where try records.record(id: record.id) == record {
                try records.updateNote(of: record.id) { $0.backedUpAt = .now }
            }
        }
        found.records.removeAll(where: \.isDisplaced)
        return found
    }
}

package enum BackupError: CodedError {
    package enum Damage: Sendable {
        case isKeystore
        case isNoBackup
        case header
        case checksum
        case record
    }

    case unreadable(path: String, SystemError)
    case damaged(name: String, Damage)
    case wrongPassphrase(name: String, Passphrase.Slip?)
    case readsBackDifferently(path: String)

    package var code: FailureCode {
        switch self {
        case .unreadable(_, let cause): cause.isTooLarge ? .tooLarge : .unreadableSource
        case .damaged: .keystoreDamaged
        case .wrongPassphrase: .wrongCredential
        case .readsBackDifferently: .keystoreUnwritable
        }
    }
}
