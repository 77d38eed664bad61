import Cryptography
import Encodings
import JSONCoding
import POSIX

/// One way to unlock. Its credential guards the private half of a key pair, and the master key is sealed to the public half.
///
/// So the master key can be changed without anyone's credential. The public half is itself sealed under the master key:
/// whoever can only write the file can neither add a slot nor seal a master key of their own to one.
package struct Slot: Sendable, Equatable {
    /// It is not an enum, since a later version may add kinds.
    package struct Kind: Sendable, Hashable {
        package static let passphrase: Kind = Kind("passphrase")
        package static let keyFile: Kind = Kind("key-file")
        package static let recovery: Kind = Kind("recovery")
        package static let keyring: Kind = Kind("keyring")
        package static let tpm: Kind = Kind("tpm")
        package static let securityKey: Kind = Kind("fido2")

        package let name: String

        package init(_ name: String) { self.name = name }

        /// Whether it opens on any machine, with no device or keyring. One such slot always stays.
        package var isPortable: Bool { isTyped || self == .keyFile }

        /// Whether it opens with what a passphrase prompt takes.
        package var isTyped: Bool { self == .passphrase || self == .recovery }

        var isKnown: Bool { isPortable || [.keyring, .tpm, .securityKey].contains(self) }
    }

    /// What a slot keeps in the clear, so that its key can be found again.
    package struct Parameters: Sendable, Equatable {
        package let salt: Bytes
        /// Nil if there is none, or it is out of bounds.
        package let cost: Argon2id?
        /// Whatever a device needs back, such as a sealed blob or a credential's id.
        package let deviceData: Bytes

        package init(salt: Bytes, cost: Argon2id? = nil, deviceData: Bytes = []) {
            self.salt = salt
            self.cost = cost
            self.deviceData = deviceData
        }
    }

    /// What only an unlocked keystore can read of a slot.
    struct Label: Codable {
        var name: String?
        var addedAt: Timestamp?
    }

    package let id: String
    package let kind: Kind
    private var salt: Bytes
    private var deviceData: Bytes
    private let memoryKiB: Int
    private let passes: Int
    /// A master key of format 1 under the slot's key, and that key's id. Both are empty once the slot has been converted.
    private var wrappedKey: Bytes = []
    private var wrappedKeyID: String = ""
    /// These three are empty in a file of format 1.
    private var sealedPair: Bytes = []
    private var sealedPublicHalf: Bytes = []
    private var boxedKey: Bytes = []
    /// Unkeyed. It only tells a damaged slot from a wrong credential.
    private var checksum: Bytes = []
    private var sealedLabel: Bytes = []

    /// It opens nothing until it is `paired`.
    init(kind: Kind, parameters: Parameters) {
        id = Random.hex(bytes: 4)
        self.kind = kind
        salt = parameters.salt
        deviceData = parameters.deviceData
        memoryKiB = parameters.cost?.memoryKiB ?? 0
        passes = parameters.cost?.passes ?? 0
    }

    /// A slot stays the same one when the master key or its key pair changes.
    package static func == (left: Slot, right: Slot) -> Bool {
        left.id == right.id && left.kind == right.kind && left.parameters == right.parameters
    }

    package var parameters: Parameters {
        Parameters(salt: salt, cost: Argon2id(memoryKiB: memoryKiB, passes: passes), deviceData: deviceData)
    }

    /// Whether its credential has not been shown since format 1. Until it is, the master key of that time leads to the present one.
    package var isUnconverted: Bool { !wrappedKey.isEmpty }

    func isIntact(in header: KeystoreHeader) throws -> Bool {
        try checksum == expectedChecksum(header) && salt.count == Argon2id.saltLength
            && (kind != .passphrase || parameters.cost != nil)
    }

    /// Nil unless `slotKey` is this slot's.
    func masterKey(under slotKey: SecretBytes, header: KeystoreHeader) throws -> SecretBytes? {
        var pairKey = slotKey
        if isUnconverted {
            guard let old = try AESGCM(key: slotKey).open(wrappedKey, boundTo: oldContext(header)) else { return nil }
            guard header.format > 1 else { return old }
            pairKey = try Self.standInKey(from: old, header)
        }
        let pair = try AESGCM(key: pairKey).open(sealedPair, boundTo: context("pair", header))
        return try pair.flatMap(BoxKeyPair.init)?.open(boxedKey)
    }

    func label(under master: MasterKey) throws -> Label {
        try master.open(sealedLabel, at: "label", id).flatMap { try? Label(decodingJSON: $0) } ?? Label()
    }

    /// Whether the holder of this master key has made the slot what it is. Only then is a new master key sealed to it.
    func isAuthentic(under master: MasterKey) throws -> Bool {
        try isIntact(in: master.header) && (master.header.format == 1 || publicHalf(under: master) != nil)
    }

    // MARK: Changes

    /// With a new key pair, which its own key guards.
    func paired(under slotKey: SecretBytes, master: MasterKey) throws -> Slot {
        var slot = self
        slot.wrappedKey = []
        slot.wrappedKeyID = ""
        return try slot.withNewPair(under: slotKey, master: master)
    }

    /// For a slot of format 1 whose credential is not at hand. The master key that it wraps guards its pair instead.
    func pairedWithoutCredential(master: MasterKey) throws -> Slot {
        try withNewPair(under: Self.standInKey(from: master.secret, master.header), master: master)
    }

    func labelled(for method: any UnlockMethod, master: MasterKey) throws -> Slot {
        var slot = self
        slot.sealedLabel = try master.seal(Label(name: method.name, addedAt: .now).encodedAsJSON(), at: "label", id)
        return slot
    }

    /// One that is not authentic stays as it is, and so opens nothing from now on.
    func handedOver(from old: MasterKey, to new: MasterKey) throws -> Slot {
        guard try isIntact(in: old.header), let publicHalf = try publicHalf(under: old) else { return self }
        var slot = self
        slot.sealedLabel = try old.open(sealedLabel, at: "label", id).map { try new.seal($0, at: "label", id) } ?? []
        return try slot.holding(new, for: publicHalf)
    }

    private func withNewPair(under key: SecretBytes, master: MasterKey) throws -> Slot {
        let pair = try BoxKeyPair()
        var slot = self
        slot.sealedPair = try pair.halves.read {
            try AESGCM(key: key).seal($0, boundTo: context("pair", master.header))
        }
        return try slot.holding(master, for: pair.publicHalf)
    }

    private func holding(_ master: MasterKey, for publicHalf: Bytes) throws -> Slot {
        var slot = self
        slot.sealedPublicHalf = try master.seal(publicHalf, at: "public", id, fingerprint(master.header))
        slot.boxedKey = try BoxKeyPair.seal(master.secret, to: publicHalf)
        slot.checksum = try slot.expectedChecksum(master.header)
        return slot
    }

    private func publicHalf(under master: MasterKey) throws -> Bytes? {
        try master.open(sealedPublicHalf, at: "public", id, fingerprint(master.header))
    }

    private static func standInKey(from old: SecretBytes, _ header: KeystoreHeader) throws -> SecretBytes {
        try KeyDerivation.hkdf(old, salt: header.id.bytes, info: "tiqr-client unconverted slot")
    }

    // MARK: What is bound and checked

    private func context(_ purpose: String, _ header: KeystoreHeader) -> Bytes {
        Format.context(keystore: header.id, [purpose, id, kind.name, String(memoryKiB), String(passes)]) + deviceData
    }

    private func oldContext(_ header: KeystoreHeader) -> Bytes {
        let place = ["slot", wrappedKeyID, id, kind.name, String(memoryKiB), String(passes)]
        return Format.context(keystore: header.id, place) + deviceData
    }

    /// Of all that stays the same when the master key changes.
    private func fingerprint(_ header: KeystoreHeader) throws -> String {
        try Hex.encode(Self.digest(of: [context("slot", header), salt, wrappedKeyID.bytes, wrappedKey, sealedPair]))
    }

    private func expectedChecksum(_ header: KeystoreHeader) throws -> Bytes {
        guard !sealedPair.isEmpty || header.format > 1 else {
            return try HashFunction.sha256.hash(oldContext(header) + salt + deviceData + wrappedKey)
        }
        return try Self.digest(of: [fingerprint(header).bytes, header.keyID.bytes, sealedPublicHalf, boxedKey])
    }

    private static func digest(of parts: [Bytes]) throws -> Bytes {
        try HashFunction.sha256.hash(Bytes(parts.map { UInt32(clamping: $0.count).bigEndianBytes + $0 }.joined()))
    }
}

/// The table `slots`.
extension Slot {
    private static let firstColumns: String = "id, kind, salt, memory_kib, passes, wrapped_key, checksum, label"
    private static let columns: String =
        firstColumns + ", device_data, wrapped_key_id, private_key, public_key, boxed_key"

    static func all(in database: Database, of header: KeystoreHeader) throws -> [Slot] {
        try database.rows("SELECT \(header.format == 1 ? firstColumns : columns) FROM slots ORDER BY rowid") {
            Slot($0, of: header)
        }
    }

    private init(_ row: Database.Row, of header: KeystoreHeader) {
        id = row.text(0)
        kind = Kind(row.text(1))
        salt = row.blob(2)
        memoryKiB = row.integer(3)
        passes = row.integer(4)
        wrappedKey = row.blob(5)
        checksum = row.blob(6)
        sealedLabel = row.blob(7)
        guard header.format > 1 else {
            // Format 1 keeps a device's data behind the salt.
            deviceData = Bytes(salt.dropFirst(Argon2id.saltLength))
            salt = Bytes(salt.prefix(Argon2id.saltLength))
            wrappedKeyID = header.keyID
            return
        }
        deviceData = row.blob(8)
        wrappedKeyID = row.text(9)
        sealedPair = row.blob(10)
        sealedPublicHalf = row.blob(11)
        boxedKey = row.blob(12)
    }

    func insert(into database: Database) throws {
        guard !sealedPair.isEmpty else {
            return try database.run(
                "INSERT INTO slots (\(Self.firstColumns)) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", .text(id), .text(kind.name),
                .blob(salt + deviceData),
                .integer(memoryKiB), .integer(passes), .blob(wrappedKey), .blob(checksum), .blob(sealedLabel))
        }
        try database.run(
            "INSERT INTO slots (\(Self.columns)) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", .text(id),
            .text(kind.name), .blob(salt),
            .integer(memoryKiB), .integer(passes), .blob(wrappedKey), .blob(checksum), .blob(sealedLabel),
            .blob(deviceData), .text(wrappedKeyID), .blob(sealedPair), .blob(sealedPublicHalf), .blob(boxedKey))
    }
}

extension Keystore.Opener {
    /// For a slot that is yet to be stored.
    init(new method: any UnlockMethod) throws {
        let (key, parameters) = try method.newKey(salt: Random.bytes(Argon2id.saltLength))
        self.init(slot: Slot(kind: method.kind, parameters: parameters), slotKey: key, method: method)
    }
}
