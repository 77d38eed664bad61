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
    private let firstKeyID: String

    /// Fails early if the keystore cannot be written, before anything new is typed.
    package init(_ proven: ProvenKeystore, flows: Flows) throws {
        try proven.keystore.checkWritable()
        self.proven = proven
        firstKeyID = proven.keystore.rememberedKey.id
        self.flows = flows
    }

    private var keystore: Keystore { proven.keystore }

    /// A passphrase takes the place of the earlier one, and a device that of its earlier slot.
    package func add(_ way: NewWay) throws -> Step<Added> {
        if way == .recoveryCode, flows.attendance.insistsOnAsking {
            return try confirmedRecoveryCode { Added(slot: try proven.add($0)) }
        }
        let adding = try flows.setUp(way) { method, cancellation in
            let earlier = try keystore.slots().map(\.slot).filter {
                $0.kind == method.kind && isAtHand($0, cancellation)
            }
            let slot = try proven.add(method, replacing: earlier)
            forget(earlier)
            if way == .passphrase || !earlier.isEmpty { noteChangeOfKey(by: proven) }
            return Added(slot: slot, recoveryCode: method as? RecoveryCode)
        }
        guard way == .passphrase else { return adding }
        return try adding.then { added in
            try renewOldSlots().then {
                flows.unlockOptions.command == nil ? .done(added) : .warn(.commandHasOldPassphrase) { .done(added) }
            }
        }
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
            noteChangeOfKey(by: proven)
            forget([leaving.slot])
            return try SlotFlow(proven, flows: flows).renewOldSlots()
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
            noteChangeOfKey(by: proven)
            forget(dropped.map(\.slot))
            return try warningOfWhatStays(oldSlots: []).then { .done(dropped) }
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
                return (error as? DeviceError)?.isBlockedTPMSlot == true
            }
            return true
        default: return false
        }
    }

    /// The remembered key is of no use any more, but the front end's own open keystore goes on working.
    private func noteChangeOfKey(by proven: ProvenKeystore) {
        flows.access.keeper?.forget(keyID: firstKeyID)
        flows.opened?.follow(proven.keystore)
    }

    /// A slot of format 1 that has not been used since leaves a way from old copies to the new key. A person can close it now.
    private func renewOldSlots(besides asked: [Slot] = []) throws -> Step<Void> {
        let old = try keystore.slots().filter { $0.slot.isUnconverted && $0.isIntact }
        let renewable = old.first {
            !asked.contains($0.slot) && ($0.kind == .recovery || isAtHand($0.slot, Cancellation()))
        }
        guard flows.attendance.asksAboutSlips, let next = renewable else {
            return try warningOfWhatStays(oldSlots: old)
        }
        let rest: Step<Void>.Next = { try renewOldSlots(besides: asked + [next.slot]) }
        return .ask(.renewSlot(next), yes: { try renew(next.slot).then(rest) }, others: [.no: rest])
    }

    /// What a change of key could not revoke.
    private func warningOfWhatStays(oldSlots: [SlotSummary]) throws -> Step<Void> {
        let copies = keystore.copiesUnderOtherKeys
        let cautions: [Caution?] = [
            oldSlots.isEmpty ? nil : .oldSlotsStay(oldSlots), copies.isEmpty ? nil : .oldCopiesStay(paths: copies),
            try SyncSettings(of: keystore).map { _ in .syncPassphraseStays },
        ]
        return Step.done(()).after(cautions.compactMap { $0 })
    }

    /// A device is added again. A recovery code is typed, or gives way to a new one.
    private func renew(_ slot: Slot) throws -> Step<Void> {
        switch slot.kind {
        case .keyring: return try add(.keyring).then { _ in .done(()) }
        case .securityKey: return try add(.securityKey).then { _ in .done(()) }
        case .tpm: return try add(.tpm(takesPIN: DeviceData(slot.parameters).takesPIN)).then { _ in .done(()) }
        default:
            return .asking(.codeToRenew, then: .savingSlot) { typed, _ in
                guard typed.count == 0 else {
                    _ = try keystore.file.unlock(with: [Passphrase(typed)])
                    return .done(())
                }
                return try confirmedRecoveryCode { code in
                    _ = try proven.add(code)
                    try proven.removeSlot(id: slot.id)
                }
            }
        }
    }

    /// The code is seen first, so no keystore ever depends on one that nobody has.
    private func confirmedRecoveryCode<Outcome>(_ use: @escaping @Sendable (RecoveryCode) throws -> Outcome) throws
        -> Step<Outcome>
    {
        let code = try RecoveryCode()
        return .ask(.keepRecoveryCode(code), yes: { .work(.savingSlot) { _ in .done(try use(code)) } })
    }

    private func forget(_ slots: [Slot]) {
        for slot in slots where slot.kind == .keyring { KeyringMethod(of: slot).forget() }
        slots.forEach(TPMMethod.release)
    }
}
