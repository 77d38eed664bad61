import DeviceMessages
import Failures
import POSIX

package enum Device: Sendable {
    case tpm
    case securityKey

    package var helper: HelperProgram {
        switch self {
        case .tpm: HelperProgram(name: "tiqr-tpm")
        case .securityKey: HelperProgram(name: "tiqr-fido2")
        }
    }
}

package enum DeviceError: CodedError, Equatable {
    case helperMissing(Device)
    case helperLacksLibrary(Device, path: String)
    case helperDoesNotStart(Device, path: String, SystemError)
    /// It crashed, or its reply made no sense.
    case helperFailed(Device, path: String)

    /// For a TPM this means that the user is not in the group `tss`.
    case noPermission(Device, path: String)
    case hung(Device)
    /// What the slot keeps for the device cannot be what the device made.
    case damagedBlob(Device)
    case pinNeeded(Device)
    case wrongPIN(Device, attemptsLeft: Int?)

    case noTPM
    /// Another machine's, or this one's after it was cleared. Nothing tells the two apart.
    case foreignTPM
    case ownerPasswordSet
    /// An attempt comes back within this time.
    case lockedOut(seconds: Int?)
    /// It lacks the type of index, has no room, or has an owner password.
    case noCounter
    /// Nothing would limit guesses at the new PIN.
    case shortPIN
    case counterExhausted
    /// The TPM's owner deleted it, or the slot was removed from another copy of the keystore.
    case counterGone

    case noSecurityKey
    case anotherKey
    /// More than one could be meant, and a PIN must not go to the wrong one.
    case severalKeys
    /// It has `alwaysUv` on, so it cannot give the secret of a slot that was added without a PIN.
    case keyInsistsOnPIN
    /// It has `alwaysUv` on, and no PIN yet.
    case keyLacksPIN
    case noHMACSecret
    case pinBlockedUntilReplugged
    /// Only a reset helps, and that destroys the key's credentials.
    case pinBlockedForGood
    case noTouch

    case library(Device, words: String)

    package var code: FailureCode {
        switch self {
        case .helperMissing, .helperLacksLibrary, .helperDoesNotStart: .helperMissing
        case .wrongPIN: .wrongCredential
        case .shortPIN: .usage
        default: .locked
        }
    }

    /// The slot's device is not here or cannot be reached, so unlocking goes on to the next way.
    package var isAbsence: Bool {
        switch self {
        case .helperMissing, .helperLacksLibrary, .helperDoesNotStart, .noPermission, .hung, .noTPM, .foreignTPM,
            .ownerPasswordSet, .noSecurityKey, .anotherKey, .keyInsistsOnPIN:
            true
        case .helperFailed, .damagedBlob, .pinNeeded, .wrongPIN, .lockedOut, .severalKeys, .noHMACSecret,
            .pinBlockedUntilReplugged, .pinBlockedForGood, .noTouch, .library, .noCounter, .shortPIN, .counterExhausted,
            .counterGone, .keyLacksPIN:
            false
        }
    }

    /// The TPM has recognised the slot as its own, but takes no PIN for it.
    package var isBlockedTPMSlot: Bool {
        switch self {
        case .lockedOut, .counterExhausted, .counterGone: true
        default: false
        }
    }

    init(_ refusal: Refusal, by device: Device) {
        self =
            switch refusal.cause {
            case .noDevice: device == .tpm ? .noTPM : .noSecurityKey
            case .noPermission: .noPermission(device, path: refusal.text)
            case .otherDevice: device == .tpm ? .foreignTPM : .anotherKey
            case .hung: .hung(device)
            case .damagedBlob: .damagedBlob(device)
            case .pinNeeded: .pinNeeded(device)
            case .wrongPIN: .wrongPIN(device, attemptsLeft: refusal.number)
            case .ownerPasswordSet: .ownerPasswordSet
            case .lockedOut: .lockedOut(seconds: refusal.number)
            case .noCounter: .noCounter
            case .counterExhausted: .counterExhausted
            case .counterGone: .counterGone
            case .severalKeys: .severalKeys
            case .keyInsistsOnPIN: .keyInsistsOnPIN
            case .keyLacksPIN: .keyLacksPIN
            case .noHMACSecret: .noHMACSecret
            case .pinBlockedUntilReplugged: .pinBlockedUntilReplugged
            case .pinBlocked: .pinBlockedForGood
            case .noTouch: .noTouch
            case .library: .library(device, words: refusal.text)
            }
    }
}
