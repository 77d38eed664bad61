import Failures
import Keystore
import SafeText

extension HistoryEvent {
    /// What was done and how it ended, such as "login: wrong response".
    package var words: DisplayText { isSuccess ? "\(deed) ok" : "\(deed): \(failure)" }

    private var deed: DisplayText {
        switch Action(rawValue: action) {
        case .enroll: "enrolment"
        case .login: "login"
        case .offline: "offline response"
        case .displace: "change of secret"
        case .remove: "removal"
        case .recover: "recovery"
        case nil: "\(action)"
        }
    }

    private var failure: DisplayText {
        switch FailureCode(rawValue: outcome) {
        case .invalidResponse: "wrong response"
        case .invalidChallenge: "code too old"
        case .invalidUser: "unknown user"
        case .invalidRequest: "bad request"
        case .accountBlocked: "account blocked"
        case .wrongOrigin: page.map { "wrong page \(DisplayText.brief($0))" } ?? "not from the browser"
        case .refused: "refused"
        case .unexpectedReply: "strange reply"
        case .unreachable: "no connection"
        case .timeout: "no reply in time"
        case .tls: "not secure"
        case .declined: "cancelled"
        default: "\(outcome.replacingBytes("_", with: " "))"
        }
    }
}
