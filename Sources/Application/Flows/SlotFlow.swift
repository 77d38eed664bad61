import Cryptography
import Devices
import Keystore
import POSIX
import Unlocking

/// Adding and removing ways to unlock.
package struct SlotFlow: Sendable {
    package struct Added: Sendable {
        package let slot: SlotSummary
        /// Set if the front end has yet to show it.
        package var recoveryCode: RecoveryCode?
    }

    private let proven: ProvenKeystore
    private let flows: Flows

    /// Fails early if the keystore cannot be written, before anything new is typed.
    package init(_ proven: ProvenKeystore, flows: Flows) throws {
        try proven.keystore.checkWritable()
        self.proven = proven
        self.flows = flows
    }

    private var keystore: Keystore { proven.keystore }

    /// A passphrase takes the place of the earlier one, and a device that of its earlier slot.
    package func add(_ way: NewWay) throws -> Step<Added> {
        if way == .recoveryCode, flows.attendance.insistsOnAsking {
            let code = try RecoveryCode()
            return .ask(
                .keepRecoveryCode(code), yes: { .work(.savingSlot) { _ in .done(Added(slot: try proven.add(code))) } }
            )
        }
        let adding = try flows.setUp(way) { method, cancellation in
            let earlier = try keystore.slots().map(\.slot).filter {
                $0.kind == method.kind && isAtHand($0, cancellation)
            }
            let slot = try proven.add(method, replacing: earlier)
            forget(earlier)
            if way == .passphrase { endRememberedKey() }
            return Added(slot: slot, recoveryCode: method as? RecoveryCode)
        }
        guard way == .passphrase, flows.unlockOptions.command != nil else { return adding }
        return try adding.then { added in .warn(.commandHasOldPassphrase) { .done(added) } }
    }

    /// A missing file is generated.
    package func add(keyFileAt path: String) throws -> SlotSummary {
        try proven.add(keyFile: flows.access.newKeyFile(at: path))
    }

    /// - Parameter kind: The kind that the slot has to be of, if the caller has named one.
    package func remove(id: String, of kind: Slot.Kind? = nil) throws -> Step<Void> {
        let slots = try keystore.slots()
        guard let leaving = slots.first(where: { $0.id == id && (kind ?? $0.kind) == $0.kind }) else {
            throw kind == .keyFile ? SlotError.noSuchKeyFileSlot(id: id) : SlotError.noSuchSlot(id: id)
        }
        @Sendable func removal(by proven: ProvenKeystore) throws -> Step<Void> {
            try proven.removeSlot(id: id)
            endRememberedKey()
            return .done(forget([leaving.slot]))
        }
        var step = Step<Void>.work(.savingSlot) { _ in try removal(by: proven) }
        // A person shows that they really have the way in that is left when every device fails.
        let staying = slots.filter { $0.id != id && $0.kind.isPortable && $0.isIntact }
        let needsProof = leaving.kind.isPortable ? !staying.contains(where: \.openedThisRun) : leaving.openedThisRun
        if needsProof, flows.attendance.asksAboutSlips, let typed = staying.first(where: \.kind.isTyped) {
            step = .asking(.wayThatStays(typed.kind), then: .savingSlot) { text, _ in
                try removal(by: keystore.file.prove(with: Passphrase(text)))
            }
        }
        return flows.attendance.insistsOnAsking ? .ask(.removeSlot(leaving), yes: { [step] in step }) : step
    }

    /// Returns the slots that are gone.
    package func rekey() throws -> Step<[SlotSummary]> {
        let dropped = try keystore.slots().filter { !$0.openedThisRun }
        let sealing = Step<[SlotSummary]>.work(.sealing) { _ in
            try proven.rekey()
            endRememberedKey()
            forget(dropped.map(\.slot))
            return .done(dropped)
        }
        guard !dropped.isEmpty else { return sealing }
        return try flows.attendance.approval(of: .rekey(dropping: dropped), under: .unlessUnattended) { sealing }
    }

    /// Whether the slot belongs to this machine's TPM or keyring, or to a key that is plugged in.
    private func isAtHand(_ slot: Slot, _ cancellation: Cancellation) -> Bool {
        let handle = DeviceData(slot.parameters).handle
        switch slot.kind {
        case .keyring: return KeyringMethod(of: slot).isHere
        case .securityKey: return (try? SecurityKey.find(holding: handle, cancellation: cancellation)) != nil
        case .tpm:
            do { try TPM().check(handle, cancellation: cancellation) } catch {
                guard case DeviceError.lockedOut = error else { return false }
            }
            return true
        default: return false
        }
    }

    /// Whoever had the keystore remembered by the old credential has to show one that still works.
    private func endRememberedKey() { flows.access.keeper?.forget(keyID: keystore.file.keyID) }

    private func forget(_ slots: [Slot]) {
        for slot in slots where slot.kind == .keyring { KeyringMethod(of: slot).forget() }
        slots.forEach(TPMMethod.release)
    }
}
