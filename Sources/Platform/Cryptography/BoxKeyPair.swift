import CSodium
import Encodings
import Failures

/// An X25519 key pair for libsodium's sealed boxes, which anyone with the public half can make.
package struct BoxKeyPair: Sendable {
    private static let halfLength: Int = 32

    /// The private half, and then the public one.
    package let halves: SecretBytes

    package init() throws {
        halves = try SecretBytes(count: 2 * Self.halfLength) { room in
            guard let start = room.start, crypto_box_keypair(start + Self.halfLength, start) == 0 else {
                throw Fault("libsodium could not make a key pair")
            }
        }
    }

    package init?(halves: SecretBytes) {
        guard halves.count == 2 * Self.halfLength else { return nil }
        self.halves = halves
    }

    package var publicHalf: Bytes { halves.read { Bytes($0.suffix(Self.halfLength)) } }

    package static func seal(_ secret: SecretBytes, to publicHalf: Bytes) throws -> Bytes {
        var box = Bytes(repeating: 0, count: secret.count + crypto_box_sealbytes())
        let isSealed = secret.read { secret in
            guard publicHalf.count == halfLength, let start = secret.start else { return false }
            return crypto_box_seal(&box, start, UInt64(secret.count), publicHalf) == 0
        }
        guard isSealed else { throw Fault("libsodium could not seal a key") }
        return box
    }

    /// Nil if the box is for another pair, or any byte differs.
    package func open(_ box: Bytes) throws -> SecretBytes? {
        guard box.count > crypto_box_sealbytes() else { return nil }
        var isOpen = false
        let secret = try SecretBytes(count: box.count - crypto_box_sealbytes()) { room in
            halves.read { halves in
                guard let target = room.start, let pair = halves.start else { return }
                isOpen = crypto_box_seal_open(target, box, UInt64(box.count), pair + Self.halfLength, pair) == 0
            }
        }
        return isOpen ? secret : nil
    }
}
