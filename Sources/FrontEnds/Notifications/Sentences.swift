import SafeText
import Wording

extension Explanation {
    /// For where there is no terminal.
    var sentences: [DisplayText] { [message.asSentence] + remedies.compactMap(\.words?.asSentence) }
}

extension Remedy {
    /// Nil where it takes a terminal's flags to say.
    fileprivate var words: DisplayText? {
        switch self {
        case .advice(let text), .commandLine(let text): text
        case .enrollFirst: "enrol first, with the service's enrolment code"
        case .undoRemoval(let id): "tiqr-client recover \(id) brings it back"
        case .restoreOrEnroll: "restore a backup, or enrol again"
        case .nextSecret: "this account has another stored secret, which the next login tries; give the same code again"
        default: nil
        }
    }
}
