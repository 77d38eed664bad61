import Keystore
import POSIX
import SafeText
import Syncing

extension Inspection.Trouble {
    package var words: DisplayText {
        switch self {
        case .missing: "the keystore is missing, but a safety copy of it is there"
        case .damaged: "the keystore is damaged, but a safety copy of it is there"
        case .behind: "the keystore is older than its safety copy, or another has taken its place"
        }
    }
}

extension SyncRound.Flaw {
    package func words(of name: String) -> DisplayText {
        let reason: DisplayText =
            switch self {
            case .unreadable: "it cannot be read"
            case .damaged: "it is cut short, damaged or no backup"
            case .otherPassphrase: "it has another passphrase"
            case .tooNew: "a newer tiqr-client wrote it"
            case .tooOld: "it is a backup of version 0.1, which only restore takes"
            case .tooLarge: "it is too large"
            }
        return "\(name) in the sync folder is passed over: \(reason)"
    }
}

extension SyncError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .noFolder:
            Explanation("this keystore has no sync folder", .commandLine("start one with tiqr-client sync FOLDER"))
        case .folderFails(let folder, let cause):
            Explanation(
                "the sync folder \(folder) is failing: \(cause.inFolder)",
                .advice("check that it is mounted, can be written and has room"))
        }
    }
}

extension SyncSettings {
    /// What a screen keeps of it, which is no secret.
    package struct Summary: Sendable {
        package let isFailing: Bool
        package let brief: DisplayText
        package let health: DisplayText
    }

    package var summary: Summary {
        let brief: DisplayText =
            isFailing ? "sync is failing" : state.writtenAt.map { "synced \($0.words)" } ?? "not synced yet"
        return Summary(isFailing: isFailing, brief: brief, health: health)
    }

    package var isFailing: Bool { state.failure != nil }

    /// When the folder was last written, and whether that has been failing since.
    package var health: DisplayText {
        let written: DisplayText = state.writtenAt.map { "last written \($0.words)" } ?? "never written"
        guard let number = state.failure else {
            return hasUnwrittenChanges ? "\(written); there are changes since" : written
        }
        return "failing since \(state.failingSince?.words ?? ""): \(SystemError(number).inFolder); \(written)"
    }

    package var flaws: [DisplayText] {
        (state.passedOver ?? [:]).sorted(by: <).compactMap { name, flaw in
            SyncRound.Flaw(rawValue: flaw)?.words(of: name)
        }
    }
}

extension SystemError {
    fileprivate var inFolder: DisplayText { isTimeout ? "it does not answer" : "\(phrase: reason)" }
}
