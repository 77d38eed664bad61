import Cryptography
import Encodings

/// Hides a secret under a PIN, with no tag, padding or checksum.
///
/// Every PIN unmasks to a plausible secret, so only the server can tell a wrong one, and it counts attempts.
struct PINMask: Codable, Equatable, Sendable {
    /// In hex.
    private(set) var salt: String = Random.hex(bytes: Argon2id.saltLength)
    private var memoryKiB: Int = Argon2id.standard.memoryKiB
    private var passes: Int = Argon2id.standard.passes

    /// Whether white space around the PIN is dropped. It is absent from a mask whose PIN may have been chosen with some.
    private(set) var trimmed: Bool? = true

    /// Masks and unmasks alike.
    func apply(to secret: SecretBytes, pin given: SecretBytes) throws -> SecretBytes {
        let pin = try trimmed == true ? given.read { try SecretBytes(copying: .init(rebasing: $0.trimmed)) } : given
        guard pin.count > 0 else { throw LoginError.pinMissing }
        guard let salt = Hex.decode(salt.utf8), salt.count == Argon2id.saltLength,
            let cost = Argon2id(memoryKiB: memoryKiB, passes: passes)
        else { throw LoginError.pinSettingsOutOfBounds }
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
