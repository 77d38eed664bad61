import Cryptography
import Encodings

/// The constants of the file format, which `docs/formats.md` describes. A released value never changes.
enum Format {
    /// "Tiqr" in ASCII.
    static let applicationID: Int = 0x5469_7172
    /// Part of all associated data. It is frozen: with another, no sealed value would open.
    private static let sealingVersion: String = "1"

    /// The associated data that ties a sealed value to its place.
    static func context(keystore: String, _ place: [String]) -> Bytes {
        place.reduce(into: "tiqr-client\0\(sealingVersion)\0\(keystore)".bytes) { $0 += [0] + $1.bytes }
    }
}

/// The one row that names a keystore and its present master key.
struct KeystoreHeader: Equatable, Sendable {
    let id: String
    let keyID: String
    /// Nothing, sealed: it tells whether a master key is the right one.
    var keyCheck: Bytes = []
    var format: Int = Schema.format

    /// How often the master key has been changed since format 1. The key's id starts with it.
    var generation: Int { keyID.containsBytes("-") ? Int(keyID.prefix { $0 != "-" }) ?? 0 : 0 }
}

/// A master key and the keys derived from it.
struct MasterKey: Sendable {
    let secret: SecretBytes
    var header: KeystoreHeader
    private let cipher: AESGCM
    private let indexKey: SecretBytes

    private init(_ secret: SecretBytes, unchecked header: KeystoreHeader) throws {
        self.secret = secret
        self.header = header
        cipher = try AESGCM(key: KeyDerivation.hkdf(secret, salt: header.id.bytes, info: "tiqr-client seal"))
        indexKey = try KeyDerivation.hkdf(secret, salt: header.id.bytes, info: "tiqr-client index")
    }

    /// Nil if this is not the key of that keystore.
    init?(_ secret: SecretBytes, header: KeystoreHeader) throws {
        try self.init(secret, unchecked: header)
        guard try open(header.keyCheck, at: "check", header.keyID) != nil else { return nil }
    }

    static func generate(keystore id: String, generation: Int = 0) throws -> MasterKey {
        let header = KeystoreHeader(id: id, keyID: "\(generation)-\(Random.hex(bytes: 16))")
        var key = try MasterKey(.random(count: 32), unchecked: header)
        key.header.keyCheck = try key.seal("{}".bytes, at: "check", key.header.keyID)
        return key
    }

    func hash(term: String) throws -> Bytes {
        Bytes(try HashFunction.sha256.hmac(term.bytes, key: indexKey).prefix(16))
    }

    /// Seals a value that is private but holds no key.
    func seal(_ value: Bytes, at place: String...) throws -> Bytes {
        try value.withUnsafeBytes { try cipher.seal($0, boundTo: context(place)) }
    }

    func open(_ sealed: Bytes, at place: String...) throws -> Bytes? {
        var room = Bytes(repeating: 0, count: sealed.count)
        return try room.withUnsafeMutableBytes {
            try cipher.open(sealed, boundTo: context(place), into: $0).map(Bytes.init)
        }
    }

    func seal(envelope: UnsafeRawBufferPointer, of record: Record) throws -> Bytes {
        try cipher.seal(envelope, boundTo: context(["record", record.id, record.kind]))
    }

    func open(
        envelope sealed: Bytes, id: String, kind: String, into room: UnsafeMutableRawBufferPointer
    ) throws -> UnsafeRawBufferPointer? {
        try cipher.open(sealed, boundTo: context(["record", id, kind]), into: room)
    }

    private func context(_ place: [String]) -> Bytes { Format.context(keystore: header.id, place) }
}
