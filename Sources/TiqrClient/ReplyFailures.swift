import HTTPTransport
import Support
import TiqrProtocol

extension ServerReply {
    enum Operation {
        case enrollment
        case login(PreparedLogin)
    }

    /// The reply in words that name the cause and the next step. Nil if the server said yes.
    func failure(of operation: Operation, reply: HTTPResponse) -> Failure? {
        let host = reply.url.authority
        let login: PreparedLogin? = if case .login(let login) = operation { login } else { nil }
        let freshCode: DisplayText = "reload the page for a fresh code"
        var failure: Failure
        switch self {
        case .accepted:
            return nil
        case .invalidResponse(let attemptsLeft):
            failure = Self.wrongResponse(host: host, attemptsLeft: attemptsLeft, hasPIN: login?.identity.hasPIN == true)
        case .invalidChallenge:
            failure = Failure(.invalidChallenge, "the code has expired or was already used", hint: freshCode)
        case .invalidUser:
            failure = Failure(
                .invalidUser, "\(host) does not accept this user for this login",
                hint: "check which account the page is for; if it was reset, enrol again")
        case .invalidRequest:
            failure = Failure(.invalidRequest, "\(host) calls the request malformed", hint: "see it with --trace")
        case .accountBlocked(let minutes?):
            failure = Failure(
                .accountBlocked, "the account is blocked for up to \(minutes, "minute", "minutes")",
                hint: "wait, then \(freshCode)")
            failure.details["blockedMinutes"] = minutes.json
        case .accountBlocked(nil):
            failure = Failure(.accountBlocked, "the account is blocked", hint: "ask the help desk to lift the block")
        case .clientNotAllowed:
            failure = Failure(
                .refused, "the operator of \(host) does not allow this app: \(reply.summary)",
                hint: "use an app that your institution approves, or ask its help desk")
        case .refused(let message):
            let reason: DisplayText = message.map { ": \($0)" } ?? " and gave no reason"
            let causes: DisplayText =
                login == nil
                ? "get a new code; older eduID servers also need --notification-type FCM --notification-address none"
                : "an expired code, a wrong PIN or a suspended account can each cause this; \(freshCode)"
            failure = Failure(
                .refused, "\(host) refused the \(login == nil ? "enrolment" : "login")\(reason)", hint: causes)
        case .unrecognized where reply.isRedirect:
            failure = Failure(
                .unexpectedReply, "\(host) redirected the request (HTTP \(reply.status)), which is never followed",
                hint: "if this network has a sign-in page, sign in; otherwise tell the operator")
        case .unrecognized:
            failure = Failure(
                .unexpectedReply, "\(host) answered with \(reply.summary), which is no Tiqr reply",
                hint: "look at the browser; if nothing happened there, \(freshCode)")
        }
        if let older = login?.fallback {
            let advice: DisplayText = "this account has another stored secret: try --identity \(older.id)"
            // Without a PIN to blame, the other secret is the cure, and enrolling again would be needless.
            let isCure = failure.code == .invalidResponse && login?.identity.hasPIN == false
            failure.hint = isCure ? advice : "\(failure.hint); \(advice)"
        }
        failure.context["reply"] = .object(reply.json)
        return failure
    }

    private static func wrongResponse(host: String, attemptsLeft: Int?, hasPIN: Bool) -> Failure {
        let count: DisplayText =
            switch attemptsLeft {
            case nil: ""
            case 0?: "; no attempts are left"
            case let left?: "; \(left, "attempt", "attempts") left"
            }
        let hint: DisplayText =
            if attemptsLeft == 0 { "ask the help desk to reset the account" } else if hasPIN {
                "the PIN was probably wrong; the same code can be tried again"
            } else { "the server has another secret for this account: enrol again with --replace" }
        var failure = Failure(.invalidResponse, "\(host) says that the response was wrong\(count)", hint: hint)
        if let attemptsLeft { failure.details["attemptsLeft"] = attemptsLeft.json }
        return failure
    }
}
