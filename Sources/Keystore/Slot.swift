import Cryptography
import Support

/// Something that opens a keystore.
package enum Credential: Sendable {
    case passphrase(SecretBytes)
    /// The name is only a label for `key-file list`.
    case keyFile(SecretBytes, name: String)

    package static let leastKeyFileBytes: Int = 32

    package var kind: Slot.Kind { if case .passphrase = self { .passphrase } else { .keyFile } }
}

/// The master key, wrapped under one credential.
package struct Slot: Sendable, Equatable {
    package enum Kind: String, Sendable {
        case passphrase
        case keyFile = "key-file"
    }

    package let id: String
    /// Nil for a kind that a later version added.
    package var kind: Kind? { Kind(rawValue: kindName) }

    private let kindName: String
    private let salt: Bytes
    private let memoryKiB: Int
    private let passes: Int
    private var wrappedKey: Bytes = []
    /// Unkeyed. It only tells a damaged slot from a wrong credential.
    private var checksum: Bytes = []
    private var label: Bytes = []

    init(wrapping master: MasterKey, under credential: Credential) throws {
        id = Random.hex(bytes: 4)
        kindName = credential.kind.rawValue
        salt = Random.bytes(Argon2id.saltLength)
        memoryKiB = credential.kind == .passphrase ? Argon2id.standard.memoryKiB : 0
        passes = credential.kind == .passphrase ? Argon2id.standard.passes : 0
        let context = context(master.header)
        wrappedKey = try master.secret.read { try cipher(for: credential).seal($0, boundTo: context) }
        checksum = try expectedChecksum(master.header)
        var description: JSONObject = ["addedAt": Timestamp.now]
        if case .keyFile(_, let name) = credential { description["name"] = .string(name) }
        label = try master.seal(description, at: "label", id)
    }

    private init(row: Database.Row) {
        (id, kindName, salt) = (row.text(0), row.text(1), row.blob(2))
        (memoryKiB, passes) = (row.integer(3), row.integer(4))
        (wrappedKey, checksum, label) = (row.blob(5), row.blob(6), row.blob(7))
    }

    static func all(in database: Database) throws -> [Slot] {
        try database.rows(
            "SELECT id, kind, salt, memory_kib, passes, wrapped_key, checksum, label FROM slots ORDER BY rowid",
            as: Slot.init(row:))
    }

    func insert(into database: Database) throws {
        try database.run(
            "INSERT INTO slots VALUES (?, ?, ?, ?, ?, ?, ?, ?)", .text(id), .text(kindName), .blob(salt),
            .integer(memoryKiB), .integer(passes), .blob(wrappedKey), .blob(checksum), .blob(label))
    }

    func isIntact(in header: Header) throws -> Bool {
        try checksum == expectedChecksum(header) && salt.count == Argon2id.saltLength
            && (kind != .passphrase || cost != nil)
    }

    /// The master key, if the slot is intact and the credential is its own.
    func unwrap(with credential: Credential, header: Header) throws -> SecretBytes? {
        guard credential.kind == kind, try isIntact(in: header) else { return nil }
        return try cipher(for: credential).open(wrappedKey, boundTo: context(header))
    }

    func description(under master: MasterKey) throws -> (name: String?, addedAt: Timestamp?) {
        let fields = try master.open(label, at: "label", id) ?? [:]
        return (fields["name"].string, Timestamp(fields["addedAt"]))
    }

    private var cost: Argon2id? { Argon2id(memoryKiB: memoryKiB, passes: passes) }

    private func cipher(for credential: Credential) throws -> AESGCM {
        switch credential {
        case .passphrase(let passphrase):
            guard let cost else { throw Failure.fault("a slot's costs were used before they were checked") }
            return try AESGCM(key: cost.derive(from: passphrase, salt: salt))
        case .keyFile(let content, _):
            return try AESGCM(key: KeyDerivation.hkdf(content, salt: salt, info: "tiqr-client key file"))
        }
    }

    private func context(_ header: Header) -> Bytes {
        Format.context(keystore: header.id, ["slot", header.keyID, id, kindName, String(memoryKiB), String(passes)])
    }

    private func expectedChecksum(_ header: Header) throws -> Bytes {
        try HashFunction.sha256.hash(context(header) + salt + wrappedKey)
    }
}
