import Cryptography
import Encodings
import Failures
import Glibc
import POSIX
import Product

/// The records of a keystore, with no slot and no master key. `docs/formats.md` describes the file.
package struct Backup: Sendable {
    /// What stands before the sealed part, and is bound to it.
    package struct Head: Sendable, Equatable {
        /// It has a version of its own: the tables of a keystore can change while this stays.
        static let newestVersion: Int = 2
        static let magic: String = "TIQRBACK"
        static let length: Int = 20 + Argon2id.saltLength

        private(set) var version: Int = newestVersion
        let cost: Argon2id
        let salt: Bytes

        init(salt: Bytes = Random.bytes(Argon2id.saltLength)) {
            cost = .standard
            self.salt = salt
        }

        package init(parsing file: Bytes, name: String) throws {
            func number(at offset: Int) -> Int { file.dropFirst(offset).bigEndian(UInt32.self).map(Int.init) ?? 0 }
            guard file.starts(with: Self.magic.utf8) else {
                throw BackupError.damaged(name: name, file.starts(with: "SQLite".utf8) ? .isKeystore : .isNoBackup)
            }
            version = number(at: 8)
            guard version <= Self.newestVersion else {
                throw KeystoreError.tooNew(path: name, format: version, newest: Self.newestVersion)
            }
            guard file.count >= Self.length, version > 0,
                let cost = Argon2id(memoryKiB: number(at: 12), passes: number(at: 16))
            else { throw BackupError.damaged(name: name, .header) }
            self.cost = cost
            salt = Bytes(file[20..<Self.length])
        }

        var bytes: Bytes {
            let numbers = [version, cost.memoryKiB, cost.passes].flatMap { UInt32($0).bigEndianBytes }
            return Self.magic.bytes + numbers + salt
        }
    }

    /// A file that is whole, and waits for its passphrase.
    package struct Sealed: Sendable {
        fileprivate let name: String
        let head: Head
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
            head = try Head(parsing: file, name: name)
            // The checksum has no key. It only tells a damaged file from a wrong passphrase.
            guard try HashFunction.sha256.hash(content).elementsEqual(file.suffix(checksumLength)) else {
                throw BackupError.damaged(name: name, .checksum)
            }
            self.name = name
            body = Bytes(content.dropFirst(Head.length))
        }

        package var canHoldMarks: Bool { head.version > 1 }

        package func open(passphrase: SecretBytes) throws -> Backup {
            do { return try open(with: Backup.cipher(passphrase, head)) } catch BackupError.wrongPassphrase {
                let slip = try Passphrase(passphrase).slip {
                    try Backup.cipher($0, head).open(body, boundTo: head.bytes) != nil
                }
                throw BackupError.wrongPassphrase(name: name, slip)
            }
        }

        func open(with cipher: AESGCM) throws -> Backup {
            guard let envelopes = try cipher.open(body, boundTo: head.bytes) else {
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

    /// The records of a transaction that are wanted, and the number of those that do not open.
    static func of(_ records: Transaction, isPartial: Bool = false, where isWanted: (Record) -> Bool) throws -> (
        backup: Backup, damaged: Int
    ) {
        var taken: [Record] = []
        var damaged = 0
        // Guarded memory cannot grow. An envelope with its length is shorter than it was when sealed.
        let envelopes = try SecretBytes.collecting(capacity: records.database.fileSize + 1) { room in
            var end = 0
            do {
                damaged = try records.visitEvery { record, secret in
                    guard !record.isSettings, isWanted(record) else { return }
                    let head = try record.envelopeHead()
                    let start = UInt32(clamping: head.count + secret.count).bigEndianBytes + head
                    guard end + start.count + secret.count <= room.count else {
                        throw Fault("the records outgrew their file")
                    }
                    UnsafeMutableRawBufferPointer(rebasing: room[end...]).copyBytes(from: start)
                    UnsafeMutableRawBufferPointer(rebasing: room[(end + start.count)...]).copyMemory(from: secret)
                    end += start.count + secret.count
                    taken.append(record)
                }
            } catch KeystoreError.damaged where isPartial { damaged = 1 }
            return room[..<end]
        }
        return (Backup(envelopes: envelopes, of: taken, name: records.database.path), damaged)
    }

    private init(envelopes: SecretBytes, of records: [Record], name: String) {
        self.envelopes = envelopes
        self.records = records
        self.name = name
    }

    /// The bytes of a file.
    func sealed(under cipher: AESGCM, head: Head) throws -> Bytes {
        let file = try head.bytes + envelopes.read { try cipher.seal($0, boundTo: head.bytes) }
        return try file + HashFunction.sha256.hash(file)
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
        try sealed(under: cipher, head: head).withUnsafeBytes { try Files.publishPrecious($0, at: path) }
        guard (try? Sealed(path: path).open(with: cipher))?.envelopes.matches(envelopes) == true else {
            throw BackupError.readsBackDifferently(path: path)
        }
    }

    static func cipher(_ passphrase: SecretBytes, _ head: Head) throws -> AESGCM {
        try AESGCM(key: head.cost.derive(from: passphrase, salt: head.salt))
    }
}

extension ProvenKeystore {
    /// Returns the listed records that the backup holds, and the number of damaged records that it lacks.
    package func backUp(to path: String, passphrase: SecretBytes) throws -> OpenedRecords {
        try Passphrase(passphrase).checkAsNew()
        let (backup, damaged) = try keystore.read { try Backup.of($0, where: \.isPresent) }
        try backup.write(to: path, passphrase: passphrase)
        keystore.writeIfPossible { try $0.noteAsBackedUp(backup.records) }
        return OpenedRecords(records: backup.records.filter { !$0.standing.isDisplaced }, damaged: damaged)
    }
}

extension Keystore {
    /// All that can still be read of a copy, to be merged into its keystore.
    package func salvage() throws -> Backup { try read { try Backup.of($0, isPartial: true) { _ in true }.backup } }
}

extension Transaction {
    /// A record that has got a new PIN since is not what the backup holds.
    func noteAsBackedUp(_ saved: [Record]) throws {
        for old in saved where try record(id: old.id)?.versions.secretAt == old.versions.secretAt {
            try updateNote(of: old.id) { $0.backedUpAt = .now }
        }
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
