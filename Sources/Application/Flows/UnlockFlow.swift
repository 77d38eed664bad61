import Cryptography
import Desktop
import Devices
import Failures
import Keystore
import POSIX
import Unlocking

/// Opening a locked keystore: by the keyring, the passphrase command, a device, or else what the user types.
struct UnlockFlow: Sendable {
    /// What the keystore is opened for, which decides the ways that count.
    enum Purpose: Sendable {
        case use
        /// Nothing may ask or wait for the user.
        case look
        /// For slots and backups. What any of the user's programs can do unaided does not count.
        case change
        /// For keeping it unlocked. The same ways count as for a change.
        case remember
        /// Only what needs no device counts.
        case portableProof
    }

    private enum Way: Sendable {
        case keyring(Slot)
        case command(PassphraseCommand)
        case device(Slot)
    }

    private let flows: Flows
    private let file: KeystoreFile
    private let purpose: Purpose
    private var ways: ArraySlice<Way> = []
    /// Why the ways so far did not work, one cause for each kind.
    private var obstacles: [(kind: Slot.Kind, cause: any Error)] = []

    init(_ file: KeystoreFile, for purpose: Purpose, flows: Flows) {
        self.flows = flows
        self.file = file
        self.purpose = purpose
        let slots = file.slots.filter { Self.counts($0, for: purpose) }
        let command = purpose == .look || !hasTypedSlot ? nil : flows.unlockOptions.command
        // A key that is plugged in was put there on purpose, so it goes before the TPM.
        let devices = slots.filter { $0.kind == .securityKey } + slots.filter { $0.kind == .tpm }
        ways += slots.filter { $0.kind == .keyring }.map(Way.keyring)
        ways += (command.map { [.command($0)] } ?? []) + devices.map(Way.device)
    }

    /// Whether nothing happens until the user has typed something.
    var startsWithPrompt: Bool {
        let asksFirst = ways.allSatisfy { way in
            guard case .device(let slot) = way else { return false }
            return slot.kind == .tpm && DeviceData(slot.parameters).takesPIN && flows.access.slotPINFile == nil
        }
        return asksFirst && hasTypedSlot
    }

    private var hasTypedSlot: Bool { file.slots.contains(where: \.kind.isTyped) }

    func next() throws -> Step<Keystore> {
        var rest = self
        switch rest.ways.popFirst() {
        case .keyring(let slot): return try rest.useKeyring(slot)
        case .command(let command): return rest.run(command)
        case .device(let slot): return try rest.useDevice(slot)
        case nil: return try lastResort()
        }
    }

    /// Asks for the passphrase or a recovery code.
    func prompt() -> Step<Keystore> {
        let request = SecretRequest.passphrase(
            keystore: file.path, cacheWouldDo: purpose == .use, isRecoveryCode: !file.has(.passphrase))
        return .asking(request, then: .unlocking) { typed, _ in
            try flows.remembering { try file.unlock(with: [Passphrase(typed)]) }
        }
    }

    private static func counts(_ slot: Slot, for purpose: Purpose) -> Bool {
        let opensUnaided = slot.kind == .keyring || (slot.kind == .tpm && !DeviceData(slot.parameters).takesPIN)
        return switch purpose {
        case .use: true
        case .look: opensUnaided
        case .change, .remember: !opensUnaided
        case .portableProof: false
        }
    }

    private func useKeyring(_ slot: Slot) throws -> Step<Keystore> {
        try attempt(slot, .askingKeyring) { cancellation in
            var method = KeyringMethod(of: slot)
            method.mayPrompt = purpose != .look && flows.attendance.obstacle != .forbidden
            method.keyring.promptSeconds = flows.unlockOptions.patienceSeconds
            method.cancellation = cancellation
            return .done(try file.unlock(with: [method]).unproven)
        }
    }

    private func run(_ command: PassphraseCommand) -> Step<Keystore> {
        .work(.runningCommand) { cancellation in
            let passphrase = try flows.passphrase(from: command, cancellation)
            do { return .done(try file.unlock(with: [passphrase])) } catch let error
                where FailureCode(of: error) == .wrongCredential
            {
                throw PassphraseCommandError.wrongPassphrase(cause: error)
            }
        }
    }

    /// The device is recognised first, so that no PIN is asked for, or sent to, another.
    private func useDevice(_ slot: Slot) throws -> Step<Keystore> {
        let data = DeviceData(slot.parameters)
        return try attempt(slot, .askingDevice) { cancellation in
            guard slot.kind == .tpm else {
                let key = try SecurityKey.find(holding: data.handle, withPIN: data.takesPIN, cancellation: cancellation)
                return try open(slot, on: .securityKey) {
                    SecurityKeyMethod(slot: slot, device: key, pin: $0, cancellation: $1)
                }
            }
            if data.takesPIN, flows.access.slotPINFile == nil {
                try TPM().check(data.handle, cancellation: cancellation)
            }
            return try open(slot, on: .tpm) { TPMMethod(slot: slot, pin: $0, cancellation: $1) }
        }
    }

    private func open(
        _ slot: Slot, on device: Device, by method: @escaping @Sendable (SecretBytes?, Cancellation) -> any UnlockMethod
    ) throws -> Step<Keystore> {
        let activity: Activity = device == .tpm ? .unlocking : .waitingForTouch
        let takesPIN = DeviceData(slot.parameters).takesPIN
        guard takesPIN, flows.access.slotPINFile == nil else {
            let pin = takesPIN ? try flows.access.slotPINFromFile() : nil
            return try attempt(slot, activity) { .done(try unlock(with: method(pin, $0))) }
        }
        guard flows.attendance.canAsk else { return try passingOver(slot, because: AccessError.slotPINNeeded) }
        return .asking(.slotPIN(device, canBeSkipped: true), then: activity) { pin, cancellation in
            guard pin.count > 0 else { return try next() }
            return try unlessItFails(slot) {
                try flows.remembering { try unlock(with: method(pin, cancellation)) }
            }
        }
    }

    private func unlock(with device: any UnlockMethod) throws -> Keystore {
        let keystore = try file.unlock(with: [device])
        // A command that changes slots may have been given this one's id, which a new slot would not have.
        if purpose != .change { (device as? TPMMethod)?.giveCounter(in: keystore) }
        return keystore
    }

    private func attempt(
        _ slot: Slot, _ activity: Activity, _ work: @escaping @Sendable (Cancellation) throws -> Step<Keystore>
    ) throws -> Step<Keystore> {
        guard try file.isIntact(slot) else {
            return try passingOver(slot, because: SlotError.damaged(id: slot.id, slot.kind))
        }
        return .work(activity) { cancellation in try unlessItFails(slot) { try work(cancellation) } }
    }

    /// A keyring or device that does not work gives way to the next. A wrong credential does not.
    private func unlessItFails(_ slot: Slot, _ work: () throws -> Step<Keystore>) throws -> Step<Keystore> {
        do { return try work() } catch let error where error is DeviceError || error is KeyringError {
            guard FailureCode(of: error) != .wrongCredential else { throw error }
            return try passingOver(slot, because: error)
        }
    }

    private func passingOver(_ slot: Slot, because cause: any Error) throws -> Step<Keystore> {
        var rest = self
        // Another machine's slot of this kind says less than this machine's.
        let isAbsence = (cause as? DeviceError)?.isAbsence ?? (cause as? KeyringError == .itemGone)
        if !isAbsence || !obstacles.contains(where: { $0.kind == slot.kind }) {
            rest.obstacles = obstacles.filter { $0.kind != slot.kind } + [(slot.kind, cause)]
        }
        return try rest.next()
    }

    private func lastResort() throws -> Step<Keystore> {
        guard purpose != .look else { throw AccessError.lockedDuringCheck }
        var causes = obstacles.map(\.cause)
        var step = prompt()
        if !hasTypedSlot || !flows.attendance.canAsk, let last = causes.popLast() {
            step = .setback(AccessError.noWayOpens(cause: last), [:])
        } else if !hasTypedSlot {
            throw try file.damagedSlotCount() > 0
                ? KeystoreError.damaged(path: file.path, .slot) : AccessError.needsKeyFile
        }
        return causes.reversed().reduce(step) { step, cause in .warn(.wayDoesNotWork(cause)) { step } }
    }
}
