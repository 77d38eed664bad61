import Cryptography
import Desktop
import Devices
import Keystore
import POSIX
import Unlocking

/// A way to unlock that can be chosen at the first run, or added later.
package enum NewWay: Sendable, Equatable {
    case passphrase
    case keyring
    case tpm(takesPIN: Bool)
    case securityKey
    case recoveryCode

    /// The devices and the keyring that work on this machine now, the strongest first.
    package static func devicesAtHand(_ cancellation: Cancellation?) -> [NewWay] {
        [.tpm(takesPIN: true), .securityKey, .keyring].filter { (try? $0.check(cancellation)) != nil }
    }

    /// Throws the reason why it cannot be used here. It asks nothing.
    func check(_ cancellation: Cancellation?) throws {
        switch self {
        case .passphrase, .recoveryCode: break
        case .keyring:
            if case .unavailable(let error) = try LoginKeyring().availability(cancellation: cancellation) {
                throw error
            }
        case .tpm: _ = try TPM().status(cancellation: cancellation)
        case .securityKey: _ = try SecurityKey.find(holding: nil, cancellation: cancellation)
        }
    }
}

extension Flows {
    /// Asks what the way needs, and hands `use` the method for its slot.
    func setUp<Outcome>(_ way: NewWay, then use: @escaping @Sendable (any UnlockMethod, Cancellation) throws -> Outcome)
        throws -> Step<Outcome>
    {
        switch way {
        case .passphrase:
            .enterNew(.newPassphrase) { typed in .work(.savingSlot) { .done(try use(Passphrase(typed), $0)) } }
        case .recoveryCode: .work(.savingSlot) { .done(try use(RecoveryCode(), $0)) }
        case .keyring: setUpKeyring(then: use)
        case .tpm(let takesPIN): setUpTPM(takesPIN: takesPIN, then: use)
        case .securityKey: setUpSecurityKey(then: use)
        }
    }

    private func setUpKeyring<Outcome>(then use: @escaping @Sendable (any UnlockMethod, Cancellation) throws -> Outcome)
        -> Step<Outcome>
    {
        .work(.savingSlot) { cancellation in
            var method = KeyringMethod()
            method.keyring.promptSeconds = unlockOptions.patienceSeconds
            method.cancellation = cancellation
            if attendance.obstacle == .forbidden, try method.keyring.availability() == .locked {
                throw KeyringError.locked
            }
            // If the slot is not written after all, its item stays: a failed write may yet have reached the disk.
            return .done(try use(method, cancellation))
        }
    }

    private func setUpTPM<Outcome>(
        takesPIN: Bool, then use: @escaping @Sendable (any UnlockMethod, Cancellation) throws -> Outcome
    ) -> Step<Outcome> {
        @Sendable func seal(under pin: SecretBytes?, makesCounter: Bool) -> Step<Outcome> {
            .work(.savingSlot) { cancellation in
                let method = TPMMethod(pin: pin, makesCounter: makesCounter, cancellation: cancellation)
                return .done(try method.adding { try use(method, cancellation) })
            }
        }
        return .work(.askingDevice) { cancellation in
            let status = try TPM().status(cancellation: cancellation)
            guard takesPIN else { return seal(under: nil, makesCounter: false) }
            let makesCounter = try TPM().canMakeCounter()
            let request = SecretRequest.newSlotPIN(mayBeShort: makesCounter || !status.canLockoutBeReset)
            guard let pin = try access.slotPINFromFile() else {
                return .enterNew(request) { seal(under: $0, makesCounter: makesCounter) }
            }
            try request.check(new: pin)
            return seal(under: pin, makesCounter: makesCounter)
        }
    }

    private func setUpSecurityKey<Outcome>(
        then use: @escaping @Sendable (any UnlockMethod, Cancellation) throws -> Outcome
    ) -> Step<Outcome> {
        .work(.askingDevice) { cancellation in
            let key = try SecurityKey.find(holding: nil, cancellation: cancellation)
            @Sendable func enrol(pin: SecretBytes?, _ cancellation: Cancellation) throws -> Step<Outcome> {
                .done(try use(SecurityKeyMethod(device: key, pin: pin, cancellation: cancellation), cancellation))
            }
            guard key.hasPIN, access.slotPINFile == nil else {
                return .work(.waitingForTwoTouches) { try enrol(pin: key.hasPIN ? access.slotPINFromFile() : nil, $0) }
            }
            return .asking(.slotPIN(.securityKey, canBeSkipped: false), then: .waitingForTwoTouches, enrol)
        }
    }
}
