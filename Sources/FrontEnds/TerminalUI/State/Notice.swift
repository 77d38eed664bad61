import Consent
import Failures
import POSIX
import SafeText
import TiqrClient
import Wording

/// The lines under the list that say what has just happened.
struct Notice: Equatable {
    let style: Style
    let text: DisplayText
    var hint: DisplayText = ""
}

extension Notice {
    init(_ error: any Error, without remedy: Remedy? = nil) {
        let isPlainCancel = FailureCode(of: error) == .declined && (error as? EnrollmentError)?.keptIdentity == nil
        var explanation = Explanation(error)
        explanation.remedies.removeAll { $0 == remedy }
        self.init(explanation, style: isPlainCancel ? .warning : .bad)
        if isPlainCancel, error is Cancelled || error as? ConsentError == .declined { hint = "" }
    }

    init(_ explanation: Explanation, style: Style) {
        self.init(
            style: style, text: explanation.message.asSentence,
            hint: explanation.remedies.map(\.words).joined(separator: "; "))
    }
}

extension Remedy {
    var words: DisplayText {
        switch self {
        case .advice(let text), .commandLine(let text): text
        case .enrollFirst: "enrol first: paste the service's enrolment code here"
        case .restoreOrEnroll: "press R to restore a backup, or enrol again"
        case .recover: "run tiqr-client recover"
        case .undoRemoval: "press U to bring it back"
        case .seeList: "the list shows what the keystore has now"
        case .chooseIdentity, .confirmIdentity, .givePIN: "give the code again"
        case .nextSecret: "this account has another stored secret, which the next login tries; give the same code again"
        case .otherSecret: "this account has another stored secret: give the code again, and press s"

        case .takeBackupsSecret: "restore it again, and press y for that one"
        case .usePassphrase: "an empty PIN leads to the passphrase or recovery code"
        case .giveSlotPIN: "type the PIN when it is asked for"
        case .startOver: "if it is forgotten, you can start over from a backup after the third try"
        case .respondOffline: "give the code again, and press o"
        }
    }
}
