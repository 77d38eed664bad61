import Devices
import Flows
import Keystore
import SafeText

extension NewWay {
    package var title: DisplayText {
        switch self {
        case .passphrase: "A passphrase"
        case .keyring: "The login keyring"
        case .tpm(takesPIN: true): "A PIN (TPM)"
        case .tpm: "The TPM alone"
        case .securityKey: "A security key"
        case .recoveryCode: "A recovery code"
        }
    }

    /// What it protects against.
    package var protection: DisplayText {
        switch self {
        case .passphrase: "guards a stolen copy, if it is long"
        case .keyring: "guards while you are logged out; never asks"
        case .tpm(takesPIN: true): "guards a stolen laptop; copies are useless"
        case .tpm: "makes copies useless; never asks"
        case .securityKey: "guards against all who lack the key"
        case .recoveryCode: "lets you in when all else fails"
        }
    }
}

extension Slot.Kind {
    package var title: DisplayText {
        switch self {
        case .passphrase: "the passphrase"
        case .keyFile: "a key file"
        case .recovery: "a recovery code"
        case .keyring: "the login keyring"
        case .tpm: "the TPM"
        case .securityKey: "a security key"
        default: "\(name)"
        }
    }
}

extension SlotSummary {
    package var title: DisplayText { name.map { "\(kind.title) (\($0))" } ?? kind.title }

    package var addedMessage: DisplayText {
        kind == .passphrase
            ? "The new passphrase is set." : "The keystore now also opens with \(kind.title), as slot \(id)."
    }
}

extension SecretRequest {
    package static func adviceOnTPMPIN(mayBeShort: Bool) -> DisplayText {
        mayBeShort
            ? "A few digits are enough: the TPM counts wrong guesses."
            : "This TPM cannot limit wrong guesses, so the PIN needs at least \(Passphrase.leastCharacters) characters."
    }
}

extension RecoveryCode {
    package static var advice: DisplayText {
        "Write it down and keep it away from this machine. It opens the keystore like a passphrase, and is not shown again."
    }
}
