import Consent
import Desktop
import POSIX
import SafeText
import Wording

/// What came of a code, in a notification's words.
extension DesktopLogins {
    /// The user knows of a no that they gave themselves.
    static func report(of result: Result<Outcome, any Error>) -> NotificationService.Content? {
        func content(_ summary: DisplayText, _ lines: [DisplayText]) -> NotificationService.Content {
            NotificationService.Content(summary: summary.description, body: lines.joined(separator: "\n").description)
        }
        switch result {
        case .success(.handedOver), .failure(is Cancelled), .failure(is ConsentError): return nil
        case .success(.login(.accepted(let success, let notice), _)):
            return content("Logged in", [success.identity.loggedInMessage()] + (notice?.explanation.sentences ?? []))
        case .success(.login(.response(let response, _, _), let cause)):
            let lines = cause.map { [Explanation($0).message.asSentence] } ?? []
            var report = content(
                "Offline response: \(response)",
                lines + ["If the login page takes a one-time code, type \(response) there."])
            report.seconds = usualLifetimeSeconds
            return report
        case .failure(let error): return content("Not logged in", Explanation(error).sentences)
        }
    }
}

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
