import Cryptography
import Devices
import Encodings
import Keystore
import POSIX
import Synchronization

/// A random key that only this machine's TPM unseals.
package final class TPMMethod: UnlockMethod {
    /// Nil for a new one.
    private let slot: Slot?
    private let pin: SecretBytes?
    /// Whether a new slot's PIN gets a counter of its own.
    private let makesCounter: Bool
    private let cancellation: Cancellation
    private let blobsWithNewCounters: Mutex<[Bytes]> = Mutex([])

    package init(slot: Slot? = nil, pin: SecretBytes?, makesCounter: Bool = true, cancellation: Cancellation) {
        self.slot = slot
        self.pin = pin
        self.makesCounter = makesCounter
        self.cancellation = cancellation
    }

    package var kind: Slot.Kind { .tpm }
    package var name: String? { Environment.hostName }

    /// Frees the counter of a slot that is gone, if this machine's TPM holds it and lets it go.
    package static func release(_ slot: Slot) {
        let data = DeviceData(slot.parameters)
        if slot.kind == .tpm, data.pinUse == .trimmedWithOwnCounter { try? TPM().release(data.handle) }
    }

    /// For a PIN at which nothing limits guesses. It has to be as long as a passphrase.
    package static func checkLength(ofUncounted pin: SecretBytes) throws {
        do { try Passphrase(trimmed(pin)).checkAsNew() } catch SlotError.shortPassphrase { throw DeviceError.shortPIN }
    }

    /// Runs what adds this method's slot, and leaves no counter behind if that fails.
    package func adding<Result>(_ add: () throws -> Result) throws -> Result {
        do { return try add() } catch {
            for blob in blobsWithNewCounters.withLock({ $0 }) { try? TPM().release(blob) }
            throw error
        }
    }

    /// Replaces the slot that has just opened the keystore, if its PIN has no counter of its own yet.
    ///
    /// If the TPM or the file does not allow that, the slot stays as it is until its next use.
    package func giveCounter(in keystore: Keystore) {
        guard let slot, DeviceData(slot.parameters).pinUse != .trimmedWithOwnCounter, let pin,
            pin.read({ !$0.trimmed.isEmpty }), let proven = ProvenKeystore(keystore)
        else { return }
        let successor = TPMMethod(pin: pin, cancellation: cancellation)
        _ = try? successor.adding {
            // First, so that a read-only keystore does not wear the TPM's memory at every use.
            try keystore.checkWritable()
            return try proven.add(successor, replacing: [slot])
        }
    }

    package func newKey(salt: Bytes) throws -> (key: SecretBytes, parameters: Slot.Parameters) {
        let secret = try SecretBytes.random(count: 32)
        let pinUse: DeviceData.PINUse = pin == nil ? .none : makesCounter ? .trimmedWithOwnCounter : .trimmed
        var blob = Bytes()
        let key = try slotKey(salt: salt, pinUse: pinUse) { authorization in
            blob = try seal(secret, authorization: authorization)
            return secret
        }
        return (key, Slot.Parameters(salt: salt, deviceData: DeviceData(pinUse: pinUse, handle: blob).encoded))
    }

    package func key(for parameters: Slot.Parameters) throws -> SecretBytes {
        let data = DeviceData(parameters)
        return try slotKey(salt: parameters.salt, pinUse: data.pinUse) { authorization in
            try TPM().unseal(data.handle, authorization: authorization, cancellation: cancellation)
        }
    }

    package func mayOpen(_ candidate: Slot) -> Bool { candidate == slot }

    package func refusal(by file: KeystoreFile) -> any Error { SlotError.otherKey(kind) }

    private func seal(_ secret: SecretBytes, authorization: SecretBytes?) throws -> Bytes {
        guard makesCounter, let authorization else {
            return try TPM().seal(secret, authorization: authorization, cancellation: cancellation)
        }
        try cancellation.check()
        let blob = try TPM().sealWithCounter(secret, authorization: authorization)
        blobsWithNewCounters.withLock { $0.append(blob) }
        return blob
    }

    /// The PIN goes into the key too, so that whoever breaks the chip still has to search for it.
    private func slotKey(
        salt: Bytes, pinUse: DeviceData.PINUse, secret: (_ authorization: SecretBytes?) throws -> SecretBytes
    ) throws -> SecretBytes {
        let stretched = try pin.map {
            try Argon2id.light.derive(from: pinUse == .asTyped ? $0 : Self.trimmed($0), salt: salt)
        }
        let sealed = try secret(stretched.map { try KeyDerivation.hkdf($0, salt: salt, info: "tiqr-client tpm pin") })
        return try KeyDerivation.hkdf(stretched.map(sealed.followed) ?? sealed, salt: salt, info: "tiqr-client tpm")
    }

    private static func trimmed(_ pin: SecretBytes) throws -> SecretBytes {
        try pin.read { try SecretBytes(copying: UnsafeRawBufferPointer(rebasing: $0.trimmed)) }
    }
}
