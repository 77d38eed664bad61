import HTTPTransport
import TiqrClient
import TiqrProtocol

/// What a Tiqr server's no means. A remedy names only a cause that is known.
extension ServerReply {
    func explanation(ofEnrollment reply: HTTPResponse) -> Explanation {
        switch self {
        case .refused(message: nil):
            Explanation(
                "\(reply.host) refused the enrolment and gave no reason",
                .commandLine(
                    "get a new code; older eduID servers also need --notification-type FCM --notification-address none")
            )
        case .refused(let message?):
            Explanation(
                "\(reply.host) refused the enrolment: \(message)",
                .advice(
                    message == "Invalid secret"
                        ? "it takes only secrets of at least 32 bytes; get a new code, and send one"
                        : "get a new code in the browser"))
        // The usual remedies are about a login's code, which can be tried again. An enrolment's link cannot.
        case .unrecognized where reply.obstacle == nil || reply.status == 429:
            explanation(of: reply).with(.newCodeForSpentLink)
        case .unrecognized, .clientNotAllowed, .invalidRequest, .accountBlocked:
            explanation(of: reply).adding(.newCodeForSpentLink)
        default: explanation(of: reply).with(.newCodeForSpentLink)
        }
    }

    func explanation(of reply: HTTPResponse) -> Explanation {
        let host = reply.host
        return switch self {
        case .invalidResponse(attemptsLeft: 0):
            Explanation(
                "\(host) says that the response was wrong; no attempts are left",
                .advice("ask the help desk to reset the account"))
        case .invalidResponse(let left?):
            Explanation(
                .counted(
                    left, one: "\(host) says that the response was wrong; 1 attempt left",
                    many: "\(host) says that the response was wrong; \(left) attempts left"), .enrolledElsewhere)
        case .invalidResponse: Explanation("\(host) says that the response was wrong", .enrolledElsewhere)
        case .invalidChallenge:
            Explanation("the code has expired or was already used", .advice("reload the page for a fresh code"))
        case .invalidUser:
            Explanation(
                "\(host) does not accept this user for this login",
                .advice("check which account the page is for; if it was reset, enrol again"))
        case .invalidRequest: Explanation("\(host) calls the request malformed", .commandLine("see it with --trace"))
        case .accountBlocked(let minutes?):
            Explanation(
                .counted(
                    minutes, one: "the account is blocked for up to 1 minute",
                    many: "the account is blocked for up to \(minutes) minutes"),
                .advice("wait, then reload the page for a fresh code"))
        case .accountBlocked: Explanation("the account is blocked", .advice("ask the help desk to lift the block"))
        case .clientNotAllowed:
            reply.obstacle
                ?? Explanation(
                    "the operator of \(host) does not allow this app: \(reply.summary)",
                    .advice("use an app that your institution approves, or ask its help desk"))
        case .refused(let message):
            Explanation(
                message.map { "\(host) refused the login: \($0)" } ?? "\(host) refused the login and gave no reason",
                .advice(
                    "an expired code, a wrong PIN or a suspended account can each cause this; reload the page for a fresh code"
                ))
        case .unrecognized where reply.obstacle == nil && reply.afterPHPNotices != nil:
            Explanation(
                "\(host) answered with \(reply.summary)",
                .advice("look at the browser; if nothing happened there, reload the page for a fresh code"),
                .hidePHPNotices)
        case .unrecognized, .accepted:
            reply.obstacle
                ?? Explanation(
                    "\(host) answered with \(reply.summary), which is no Tiqr reply",
                    .advice("look at the browser; if nothing happened there, reload the page for a fresh code"))
        }
    }
}

extension LoginRefusal {
    var explanation: Explanation {
        var explanation = meaning.explanation(of: reply)
        if reply.isSuccess, reply.readsAsYes {
            explanation.message = "\(explanation.message), so the login may have worked"
        }
        if let suspect { explanation.remedies = [remedy(for: suspect)] }
        if let rival = untriedRival { explanation.remedies.append(.otherSecret(id: rival.id)) }
        return explanation
    }

    private func remedy(for suspect: Suspect) -> Remedy {
        switch suspect {
        case .sabotage(.wrongResponse):
            .commandLine("the response was wrong on purpose; leave out --wrong-response to log in")
        case .sabotage(.omitted(let field)):
            .commandLine("the field \(field) was left out on purpose; leave out --omit-field to log in")
        case .sabotage(.set(let field)):
            .commandLine("the field \(field) was set on purpose; leave out --set-field to log in")
        case .secret(let next, isNextInLine: true): .nextSecret(id: next.id)
        case .secret(let other, isNextInLine: false): .otherSecret(id: other.id)
        case .cutLink:
            .advice("the link's challenge is shorter than usual, so it may be cut: copy the whole link again")
        case .suite where login.identity.hasPIN:
            .advice(
                """
                servers differ in how they compute the suite \(login.identity.suite): if no login here has ever worked, ask \
                the operator for another suite; otherwise check the PIN
                """)
        case .suite:
            .advice(
                """
                servers differ in how they compute the suite \(login.identity.suite): if no login here has ever worked, ask \
                the operator for another suite
                """)
        case .pin: .advice("the PIN was probably wrong; the same code can be tried again")
        }
    }
}

extension Remedy {
    static let newCodeForSpentLink: Remedy = .advice("the link is spent, so get a new code in the browser")
    fileprivate static let enrolledElsewhere: Remedy = .advice(
        """
        the server does not say why. If this account was since enrolled on another device, use that one or restore its \
        backup here: a new enrolment would lock it out
        """)
}
