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

    case noSecurityKey
    case anotherKey
    /// More than one could be enrolled, and a PIN must not go to the wrong one.
    case severalKeys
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
        default: .locked
        }
    }

    /// The slot's device is not here or cannot be reached, so unlocking goes on to the next way.
    package var isAbsence: Bool {
        switch self {
        case .helperMissing, .helperLacksLibrary, .helperDoesNotStart, .noPermission, .hung, .noTPM, .foreignTPM,
            .ownerPasswordSet, .noSecurityKey, .anotherKey:
            true
        case .helperFailed, .damagedBlob, .pinNeeded, .wrongPIN, .lockedOut, .severalKeys, .noHMACSecret,
            .pinBlockedUntilReplugged, .pinBlockedForGood, .noTouch, .library:
            false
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
            case .severalKeys: .severalKeys
            case .noHMACSecret: .noHMACSecret
            case .pinBlockedUntilReplugged: .pinBlockedUntilReplugged
            case .pinBlocked: .pinBlockedForGood
            case .noTouch: .noTouch
            case .library: .library(device, words: refusal.text)
            }
    }
}
