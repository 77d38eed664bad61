import Desktop
import Keystore
import SafeText
import Unlocking

extension SlotError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .wrongPassphrase(let slip?, _): Explanation("wrong passphrase", slip.remedy)
        case .wrongPassphrase(nil, let hasRecoveryCode):
            Explanation(
                "wrong passphrase", .advice("check the keyboard layout and Caps Lock"),
                hasRecoveryCode ? .advice("if it is forgotten, give the recovery code in its place") : .startOver)
        case .shortPassphrase:
            Explanation(
                "a new passphrase needs at least \(Passphrase.leastCharacters) characters",
                .advice("four random words make a good one"))
        case .wrongRecoveryCode:
            Explanation("wrong recovery code", .advice("it has seven groups of four letters and digits"), .startOver)
        case .noPassphrase: Explanation("this keystore has no passphrase", .commandLine("open it with --key-file"))
        case .wrongKeyFile(let name, let keystore):
            Explanation("\(name) is not a key file of \(keystore)", .advice("check both paths"))
        case .noKeyFile:
            Explanation(
                "this keystore has no key file",
                .commandLine("leave out --key-file and TIQR_KEY_FILE to use its passphrase"))
        case .otherKey(let kind):
            Explanation(
                "the key of the \(kind.name) slot is not the one that it was added with", .usePassphrase, .addSlotAgain)
        case .damaged(let id, let kind):
            Explanation(
                "the \(kind.name) slot \(id) is damaged",
                .commandLine("open the keystore in another way, and run tiqr-client slot remove \(id)"))
        case .noSuchKeyFileSlot(let id):
            Explanation("no key file has the slot \"\(id)\"", .commandLine("see tiqr-client key-file list"))
        case .noSuchSlot(let id):
            Explanation("there is no slot \"\(id)\"", .commandLine("give an id from tiqr-client slot list"))
        case .wouldLockOut(let id):
            Explanation(
                "slot \(id) is the one that opened the keystore, so removing it could lock you out",
                .advice("open the keystore with the passphrase, a recovery code or a key file that stays"))
        case .onlyDevicesWouldStay:
            Explanation(
                "only devices would open the keystore, and a device can break or get lost",
                .advice("first add a recovery code, a passphrase or a key file"))
        }
    }
}

extension Passphrase.Slip {
    var remedy: Remedy {
        switch self {
        case .spaceAround: .advice("white space at its start or end counts as part of it")
        case .otherNormalForm:
            .advice(
                "it is right but for its accents, which are in the other Unicode normal form (NFC or NFD): give it the way that it was first given, or convert it with uconv"
            )
        }
    }
}

extension PassphraseCommandError: Explainable {
    package var explanation: Explanation {
        let tryIt = Remedy.advice("run it by hand: it has to print the passphrase on its first line")
        return switch self {
        case .failed(let status): Explanation("the passphrase command failed with status \(status)", tryIt)
        case .killed: Explanation("the passphrase command was killed", tryIt)
        case .timedOut(let seconds):
            Explanation(
                "the passphrase command did not end within \(seconds) seconds", tryIt,
                .commandLine("--timeout gives it longer"))
        case .printedNothing: Explanation("the passphrase command printed no passphrase", tryIt)
        case .printedTooMuch: Explanation("the passphrase command printed more than 16 KiB", tryIt)
        case .wrongPassphrase(SlotError.wrongPassphrase(let slip?, _)):
            Explanation("the passphrase command printed a wrong passphrase", slip.remedy)
        case .wrongPassphrase:
            Explanation(
                "the passphrase command printed a wrong passphrase", tryIt,
                .commandLine(
                    "to do without it, pass --passphrase-command '' or run tiqr-client config unset passphrase-command")
            )
        }
    }
}

extension KeyringError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .noLibrary: Explanation("the keyring needs libdbus, which is missing", .advice("install libdbus-1-3"))
        case .noBus:
            Explanation(
                "there is no keyring here, because there is no session bus", .advice("use it from your desktop session")
            )
        case .noService:
            Explanation("no keyring is running", .advice("start gnome-keyring, KWallet or KeePassXC's Secret Service"))
        case .noDefaultKeyring:
            Explanation("there is no default keyring", .advice("create one in your keyring program"))
        case .locked: Explanation("the keyring is locked", .advice("unlock it"))
        case .promptDismissed:
            Explanation("the keyring is locked, and its prompt was closed or could not be shown", .advice("unlock it"))
        case .noAnswer(toPrompt: true):
            Explanation(
                "the keyring is locked, and its prompt was not answered in time",
                .advice("answer it if it is still open, and try again"))
        case .noAnswer:
            Explanation("the keyring does not answer", .advice("look for a dialog that it has open, or restart it"))
        case .itemGone: Explanation("this machine's keyring does not hold the keystore's key", .addSlotAgain)
        case .notStoredWhole: Explanation("the keyring has changed the key that it was given", .addSlotAgain)
        case .failed(let name, let text):
            Explanation("the keyring failed: \(DisplayText.brief(text.isEmpty ? name : text))", .advice("restart it"))
        }
    }
}

extension Remedy {
    static let addSlotAgain: Remedy = .advice("add that way to unlock again")
}
