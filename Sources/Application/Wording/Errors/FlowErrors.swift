import Consent
import Flows
import Inventory
import Keystore
import SafeText
import Unlocking

extension ConsentError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .declined: return Explanation("declined", .advice("answer y to approve"))
        case .expired:
            return Explanation("the code has expired unanswered", .advice("reload the login page for a new one"))
        case .replaced: return Explanation("a newer code has taken this one's place", .advice("answer that one"))
        case .askedAlready:
            return Explanation("this code is being asked about already", .advice("answer that question"))
        case .enrollmentDeclined:
            return Explanation(
                "declined; nothing was stored, and the enrolment code is used up",
                .advice("get a new code from the service's page"))
        case .nothingChosen: return Explanation("nothing was chosen", .advice("answer with one of the numbers"))
        case .nobodyToAsk(let obstacle, let rule, let wasInsistedOn):
            let message = obstacle.blocking("this needs your approval")
            if rule == .always {
                return Explanation(
                    message, .commandLine("run it on a terminal; scripts use enroll or auth, with --yes"))
            }
            return Explanation(message, .commandLine(wasInsistedOn ? "leave out --ask, and pass --yes" : "pass --yes"))
        }
    }
}

extension PINError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .blank: Explanation("the PIN is empty", .advice("choose a few digits or letters"))
        case .lostByEnrolling(let user):
            Explanation(
                "the stored identity of \(user.description) has a PIN, and the new one would have none, so nothing was changed",
                .commandLine("get a new code, and pass --pin-file F to set a PIN, or --no-pin to go without"))
        case .lostByMerging(let conflicts):
            Explanation(
                "nothing was changed, because the file's secret has no PIN for: \(DisplayText.sample(of: conflicts, \.title))",
                .commandLine("pass --no-pin to take it anyway; a login with --change-pin then sets a PIN again"))
        }
    }
}

extension Attendance.Obstacle {
    /// `need` is a whole clause.
    package func blocking(_ need: DisplayText) -> DisplayText {
        switch self {
        case .noTerminal: "\(need), and there is no terminal to ask on"
        case .forbidden: "\(need), and --no-input forbids asking"
        }
    }
}

extension AccessError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .noHomeFolder:
            Explanation("there is no home folder to keep the keystore in", .commandLine("pass --keystore"))
        case .noKeystore(let path):
            Explanation(
                "there is no keystore at \(path)",
                .commandLine("enrol first, with tiqr-client enroll, or name another with --keystore"))
        case .needsKeyFile:
            Explanation(
                "the keystore opens only with a key file", .commandLine("pass --key-file, or set TIQR_KEY_FILE"))
        case .noWayOpens(let cause): Explanation(cause).adding(.usePassphrase)
        case .slotPINNeeded: Explanation("the keystore is locked, and its device needs a PIN", .giveSlotPIN)
        case .sessionLocked:
            Explanation("the screen was locked while the question was waiting", .advice("give the code again"))
        case .screenIsLocked:
            Explanation(
                "the screen is locked, so the keystore does not stay unlocked", .advice("unlock the screen first"))
        case .noAgent:
            Explanation(
                "the agent that keeps the keystore unlocked does not start or answer",
                .advice(
                    "check that the folder tiqr-client in $XDG_RUNTIME_DIR, or else in ~/.cache, can be made and is yours alone"
                ))
        case .keyFileIsKeystore:
            Explanation("the key file and the keystore are one file", .advice("give each a path of its own"))
        case .lockedDuringCheck:
            Explanation(
                "the keystore is locked, and a check never asks", .commandLine("pass --passphrase-file or --key-file"))
        }
    }
}

extension SecretFileError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .unreadable(let path, let role, let cause):
            Explanation(
                "cannot read the \(role.noun) file \(path): \(phrase: cause.reason)",
                .advice("check its path and permissions"))
        case .emptyLine(let path, let role):
            Explanation("the first line of \(path) is empty", .advice("write the \(role.noun) on that line"))
        case .notHex(let path):
            Explanation("\(path) does not hold hex", .advice("write the secret as pairs of hex digits"))
        case .shortKey(let path, let length, _):
            Explanation(
                "the key file \(path) has \(length) bytes, fewer than \(KeyFile.leastBytes)",
                .advice("check the path; for a new key, name a file that does not exist yet"))
        }
    }
}

extension SecretRole {
    package var noun: DisplayText {
        switch self {
        case .passphrase, .newPassphrase: "passphrase"
        case .backupPassphrase: "backup passphrase"
        case .syncPassphrase: "sync folder's passphrase"
        case .pin: "PIN"
        case .key, .newKey: "key"
        case .ocraSecret: "secret"
        case .privateKey: "private key"
        case .clientSecret: "client secret"
        case .apiKey: "API key"
        }
    }
}

extension InventoryError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .nothingFits(let reference, damagedRecords: 0):
            Explanation("no identity has the id, name or user \"\(reference)\"", .seeList)
        case .nothingFits(let reference, let count):
            Explanation(
                .counted(
                    count, one: "no identity has the id, name or user \"\(reference)\" (1 record is damaged)",
                    many: "no identity has the id, name or user \"\(reference)\" (\(count) records are damaged)"),
                .seeList)
        case .nothingRemovedFits(let reference):
            Explanation(
                "no removed identity has the id, name or user \"\(reference)\"",
                .commandLine("see tiqr-client list --removed"))
        case .severalFit(let entries):
            Explanation(
                "\(entries.count) identities fit: \(DisplayText.sample(of: entries, \.choiceTitle))",
                .advice("name one by its id"))
        case .badName(let most): Explanation("a name has 1 to \(most) characters", .advice("choose another name"))
        }
    }
}

extension Caution {
    package var explanation: Explanation {
        switch self {
        case .damagedRecordMayFit: Explanation("a damaged record may also fit this link")
        case .copyHasMore(let trouble, let path): Explanation("\(path): \(trouble.words)", .recover)
        case .syncFilePassedOver(let name, let flaw): Explanation(flaw.words(of: name))
        case .oldCopiesStay(let paths):
            Explanation(
                "these files may still open in the old way: \(DisplayText.sample(of: paths) { "\($0)" })",
                .advice("delete them once you miss nothing"))
        case .nowBrowserOnly:
            Explanation(
                "from now on this identity answers only codes that the extension reports, so a phishing page cannot have you use a screenshot or a link"
            )
        case .browserOnlyNotSaved(let error):
            Explanation("this identity could not be made browser-only: \(Explanation(error).message)")
        case .syncPassphraseStays:
            Explanation(
                "the sync folder keeps its passphrase, which an old copy of the keystore holds too",
                .advice("if someone else may have opened such a copy, sync to a new folder with a new passphrase"))
        case .oldSlotsStay(let slots):
            Explanation(
                "old copies of the keystore still lead to this one, until these have been used once: \(DisplayText.sample(of: slots, \.title))",
                .commandLine("unlock with each of them, or take it away with tiqr-client slot remove"))
        case .wrongCredential(let error), .wayDoesNotWork(let error), .syncFails(let error): Explanation(error)
        case .spaceAroundPIN:
            Explanation(
                "the PIN starts or ends with a space, which counts as part of it",
                .advice("leave it out, unless the PIN was chosen with it"))
        case .commandHasOldPassphrase:
            Explanation(
                "the passphrase command is tried before any prompt, and may still print the old passphrase",
                .advice("store the new one where the command finds it"))
        case .pinGivenButNotSet:
            Explanation("TIQR_PIN_FILE serves logins, so this identity gets no PIN", .commandLine("--pin sets one"))

        }
    }
}
