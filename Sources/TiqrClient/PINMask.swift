import Cryptography
import Support

/// Hides a secret under a PIN, with no tag, padding or checksum.
///
/// Every PIN unmasks to a plausible secret, so only the server can tell a wrong one, and it counts attempts.
struct PINMask {
    private let salt: Bytes
    private let cost: Argon2id

    init() {
        salt = Random.bytes(Argon2id.saltLength)
        cost = .standard
    }

    init(stored: JSON) throws {
        guard let salt = stored["salt"].string.flatMap({ Hex.decode($0.utf8) }), salt.count == Argon2id.saltLength,
            let cost = Argon2id(memoryKiB: stored["memoryKiB"].integer ?? 0, passes: stored["passes"].integer ?? 0)
        else {
            throw Failure(.keystoreDamaged, "the identity's PIN settings are out of bounds", hint: "enrol again")
        }
        self.salt = salt
        self.cost = cost
    }

    var stored: JSON { .object(["salt": Hex.encode(salt), "memoryKiB": cost.memoryKiB, "passes": cost.passes]) }

    /// Masks and unmasks alike.
    func apply(to secret: SecretBytes, pin: SecretBytes) throws -> SecretBytes {
        let mask = try cost.derive(from: pin, salt: salt, count: max(32, secret.count))
        return try SecretBytes(count: secret.count) { result in
            secret.read { secret in
                mask.read { mask in
                    for index in result.indices { result[index] = secret[index] ^ mask[index] }
                }
            }
        }
    }
}
