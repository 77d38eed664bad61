import Devices
import Keystore
import SafeText

extension DeviceError: Explainable {
    package var explanation: Explanation {
        let reinstall = Remedy.advice("install tiqr-client again")
        let replug = Remedy.advice("unplug the key and plug it in again")
        let addTPMAgain = Remedy.advice("open the keystore another way, and add the TPM again")
        return switch self {
        case .helperMissing(let device):
            Explanation("the helper \(device.helper.name) is not beside this program", reinstall)
        case .helperLacksLibrary(.tpm, let path):
            Explanation("\(path) lacks a library", .advice("install libtss2-esys and libtss2-tctildr"))
        case .helperLacksLibrary(_, let path): Explanation("\(path) lacks a library", .advice("install libfido2"))
        case .helperDoesNotStart(_, let path, let cause):
            Explanation("cannot start \(path): \(phrase: cause.reason)", reinstall)
        case .helperFailed(_, let path): Explanation("\(path) failed", .reportBug)
        case .noPermission(.tpm, let path):
            Explanation(
                "you have no permission to use the TPM \(path)",
                .advice("join the group tss, with sudo adduser $USER tss, and log in again"))
        case .noPermission(_, let path):
            Explanation(
                "you have no permission to use the security key \(path)",
                .advice("use it at the machine's own screen, or check udev's rules"))
        case .hung(.tpm): Explanation("the TPM does not answer", .advice("try again, or restart the machine"))
        case .hung: Explanation("the security key does not answer", replug)
        case .damagedBlob(.tpm): Explanation("the TPM's slot is damaged", .addSlotAgain)
        case .damagedBlob: Explanation("the security key's slot is damaged", .addSlotAgain)
        case .pinNeeded(.tpm): Explanation("the TPM needs its PIN", .giveSlotPIN)
        case .pinNeeded: Explanation("the security key needs its PIN", .giveSlotPIN)
        case .wrongPIN(_, let attemptsLeft?):
            Explanation(
                .counted(
                    attemptsLeft, one: "wrong PIN; 1 attempt is left",
                    many: "wrong PIN; \(attemptsLeft) attempts are left"), .usePassphrase)
        case .wrongPIN: Explanation("wrong PIN", .usePassphrase)
        case .noTPM:
            Explanation(
                "no TPM was found", .advice("check that it is switched on in the firmware, and TIQR_TPM if that is set")
            )
        case .foreignTPM:
            Explanation("the TPM has been cleared, or the slot belongs to another machine's", .addSlotAgain)
        case .ownerPasswordSet:
            Explanation(
                "the TPM has an owner password, and no storage key that works without it",
                .advice("have its owner make a persistent key at 0x81000001, with noDA and no password"))
        case .lockedOut(let seconds?):
            Explanation(
                "the TPM is locked out after too many wrong PINs",
                .advice("it allows another attempt within \(seconds) seconds"))
        case .lockedOut:
            Explanation(
                "the TPM is locked out after too many wrong PINs", .advice("wait until it allows another attempt"))
        case .noCounter:
            Explanation("the TPM cannot make a counter of wrong PINs", .advice("try again, or restart the machine"))
        case .shortPIN:
            Explanation(
                "this TPM cannot limit wrong guesses, so its PIN needs at least \(Passphrase.leastCharacters) characters",
                .advice("choose a longer one, or set a lockout password with tpm2_changeauth -c lockout"))
        case .counterExhausted:
            Explanation("the TPM's PIN is blocked after \(TPM.mostWrongPINs) wrong attempts", addTPMAgain)
        case .counterGone: Explanation("the TPM's counter of wrong PINs has been deleted", addTPMAgain)
        case .keyInsistsOnPIN:
            Explanation(
                "this security key always needs its PIN, and the slot was added without one",
                .advice("plug in the right key, or open the keystore another way and add this one"))
        case .keyLacksPIN:
            Explanation(
                "this security key works only with a PIN, and has none", .advice("give it one with fido2-token -S"))
        case .noSecurityKey: Explanation("no security key was found", .advice("plug it in"))
        case .anotherKey:
            Explanation("this security key is another one than was added", .advice("plug in the right one"))
        case .severalKeys: Explanation("several security keys are plugged in", .advice("leave only the one to use"))
        case .noHMACSecret:
            Explanation("this security key lacks the hmac-secret extension", .advice("use a FIDO2 key that has it"))
        case .pinBlockedUntilReplugged: Explanation("the security key refuses PINs after three wrong ones", replug)
        case .pinBlockedForGood:
            Explanation("the security key's PIN is blocked for good", .advice("reset the key, and add it again"))
        case .noTouch: Explanation("the security key was not touched in time", .advice("touch it when it blinks"))
        case .library(.tpm, let words):
            Explanation("the TPM failed: \(words)", .advice("check TIQR_TPM if that is set"))
        case .library(_, let words): Explanation("the security key failed: \(words)", replug)
        }
    }
}
