import CUnistring
import Cryptography
import Encodings
import Failures
import Glibc

/// What a person gives where a passphrase is asked for. It may be a recovery code.
package struct Passphrase: UnlockMethod {
    /// Why a passphrase that looks right is not.
    package enum Slip: Sendable {
        case spaceAround
        /// It opens once its accents are encoded in the other of Unicode's two ways.
        case otherNormalForm
    }

    /// Anything shorter could be tried in full on a stolen copy.
    package static let leastCharacters: Int = 10

    private let text: SecretBytes

    /// For opening. One that was set by an earlier version may have any length.
    package init(_ text: SecretBytes) { self.text = text }

    package var kind: Slot.Kind { .passphrase }
    package var name: String? { nil }

    /// Throws unless it may guard a new keystore, slot or backup. A letter with its accent is one character.
    package func checkAsNew() throws {
        let characters = try normalized(composed: true).read { $0.count { !UTF8.isContinuation($0) } }
        guard characters >= Self.leastCharacters else { throw SlotError.shortPassphrase }
    }

    package func newKey(salt: Bytes) throws -> (key: SecretBytes, parameters: Slot.Parameters) {
        let parameters = Slot.Parameters(salt: salt, cost: .standard)
        return (try key(for: parameters), parameters)
    }

    package func key(for parameters: Slot.Parameters) throws -> SecretBytes {
        guard let cost = parameters.cost else { throw Fault("a slot's costs were used before they were checked") }
        return try cost.derive(from: text, salt: parameters.salt)
    }

    package func readings() throws -> [any UnlockMethod] { try RecoveryCode(typed: text).map { [$0, self] } ?? [self] }

    package func refusal(by file: KeystoreFile) throws -> any Error {
        let hasRecoveryCode = file.has(.recovery)
        if hasRecoveryCode, try !file.has(.passphrase) || RecoveryCode(typed: text) != nil {
            return SlotError.wrongRecoveryCode
        }
        guard file.has(.passphrase) else { return SlotError.noPassphrase }
        let slip = try slip { try file.openSlot(with: Passphrase($0)) != nil }
        return SlotError.wrongPassphrase(slip, hasRecoveryCode: hasRecoveryCode)
    }

    /// For a passphrase that was refused.
    func slip(opens: (SecretBytes) throws -> Bool) throws -> Slip? {
        if text.read({ $0.trimmed.count < $0.count }) { return .spaceAround }
        let others = try [true, false].map(normalized).filter { $0.count > 0 && !$0.matches(text) }
        return try others.contains(where: opens) ? .otherNormalForm : nil
    }

    private func normalized(composed: Bool) throws -> SecretBytes {
        // Unicode promises that neither form is more than three times as long.
        try SecretBytes.collecting(capacity: 3 * text.count + 1) { room in
            let start = room.baseAddress?.assumingMemoryBound(to: UInt8.self)
            var length = room.count
            let result = text.read { text in
                unicode_normalize(
                    composed, text.baseAddress?.assumingMemoryBound(to: UInt8.self), text.count, start, &length)
            }
            guard result != start else { return room[..<length] }
            free(result)
            return room[..<0]
        }
    }
}
