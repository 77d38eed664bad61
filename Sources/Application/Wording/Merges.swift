import Inventory
import Keystore
import SafeText

extension Conflict {
    package var title: DisplayText { stored.title }

    package var dates: DisplayText {
        switch (incoming.enrolledAt?.words, stored.enrolledAt?.words) {
        case (nil, _): "the file's secret has no date"
        case (let inFile?, nil): "the backup's secret is of \(inFile), and the keystore's has no date"
        case (let inFile?, let here?):
            isStepBackInTime
                ? "the keystore's secret, of \(here), is newer than the backup's, of \(inFile)"
                : "the backup's secret, of \(inFile), is newer than the keystore's, of \(here)"
        }
    }

    var likelyHolder: DisplayText {
        if incoming.enrolledAt == nil || stored.enrolledAt == nil {
            return "Only a login can show which the server has."
        }
        return isIncomingNewer
            ? "The backup's is newer, so the server probably has that one."
            : "The one here is newer, so the server probably has that one."
    }

    package var lossOfPIN: DisplayText { "\(title) loses its PIN, because the file's secret has none" }

    /// Taking the backup's secret is advised only if it is the newer.
    package var whyLeftAlone: Explanation {
        let message: DisplayText = "\(title) has two secrets: \(dates)"
        return isIncomingNewer ? Explanation(message, .takeBackupsSecret) : Explanation(message)
    }
}

extension Merge {
    package var summary: DisplayText {
        .counted(
            conflicts.count, one: "\(added) added, \(unchanged) unchanged, 1 conflict.",
            many: "\(added) added, \(unchanged) unchanged, \(conflicts.count) conflicts.")
    }
}

extension Merge.Change {
    package var words: DisplayText { "\(record.title): \(deed)" }

    private var deed: DisplayText {
        switch kind {
        case .added: "added"
        case .returned(let time): "added again, though it was removed here on \(time.words)"
        case .replaced: "uses the file's secret now, and keeps the other until a login shows which the server has"
        case .spare(hasNoPIN: false): "keeps its secret, and stores the file's as the next to try"
        case .spare: "keeps its secret, and stores the file's, which has no PIN, as the next to try"
        case .renamed(let oldName): "takes its name from the file, in place of \(DisplayText.brief(oldName))"
        case .pinDropped: "has no PIN any more"
        case .pinChanged: "has the PIN that was set on the other machine"
        case .enrolledAgain: "has a secret from another enrolment too"
        case .removed: "removed; it can be recovered"
        case .erased: "erased"
        }
    }
}

extension Record {
    fileprivate var title: DisplayText { "\(DisplayText.brief(name)) (\(DisplayText.brief(user)))" }
}
