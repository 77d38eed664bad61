import CodeSources
import Conformance
import Encodings
import HTTPTransport
import SafeText

/// A flaw, told so that a server's team can act on it.
package struct Finding {
    package let sent: DisplayText
    package let received: DisplayText
    package let why: DisplayText
    package let howToRepeat: DisplayText

    /// Without the command, which must not be wrapped.
    package var facts: [Fact] { [Fact("Sent", sent), Fact("Received", received), Fact("Why it matters", why)] }
    package var repeatLine: DisplayText { "To repeat it: \(howToRepeat)" }
}

extension CheckResult {
    /// One clause for a table, with its ground.
    package var headline: DisplayText {
        let ground: DisplayText = isKnown ? "\(check.ground.words); known" : check.ground.words
        switch verdict {
        case .sound(let count): return "\(check.words(count: count).sound) (\(ground))"
        case .flawed(let flaw):
            let flawed = check.words().flawed
            return "\(flaw.cause.map { "\(flawed): \(Explanation($0).message)" } ?? flawed) (\(ground))"
        case .skipped(let skip): return skip.kind == .notMade ? "it could not be made: \(skip.words)" : skip.words
        }
    }

    /// - Parameter command: Makes this check again.
    package func finding(repeatedBy command: String) -> Finding? {
        guard let flaw else { return nil }
        let received = flaw.exchange.map { exchange -> DisplayText in
            let text =
                (check == .errorPages ? exchange.stackTrace : nil)
                ?? String(lossy: exchange.reply.body.trimmed.prefix(1000))
            return "HTTP \(exchange.reply.status) \(DisplayText(untrusted: text, limit: 200))"
        }
        return Finding(
            sent: flaw.exchange.map { DisplayText(untrusted: $0.request, limit: 500) } ?? "only ordinary requests",
            received: received ?? flaw.cause.map { Explanation($0).message } ?? "", why: check.words().why,
            howToRepeat: DisplayText(untrusted: command, limit: .max))
    }

    /// The headline and the finding, on one line.
    package func detail(repeatedBy command: String) -> DisplayText {
        guard let finding = finding(repeatedBy: command) else { return headline }
        return ([headline] + finding.facts.map { "\($0.label): \($0.value)" } + [finding.repeatLine]).joined(
            separator: ". ")
    }
}

extension ServerCheck {
    /// Why the checks fail the run. Nil if they do not.
    package var objections: DisplayText? {
        let clauses = Objection.allCases.compactMap { objection -> DisplayText? in
            let names = DisplayText(trusted: checks(with: objection).map(\.rawValue).joined(separator: ", "))
            return switch objection {
            case _ where names.isEmpty: nil
            case .finding: "the server fails: \(names)"
            case .notMade: "these could not be made: \(names)"
            case .stale: "these are given as known, but were not found: \(names)"
            }
        }
        return clauses.isEmpty ? (hasMadeNone ? "no check was made" : nil) : clauses.joined(separator: "; ")
    }
}

extension Skip {
    fileprivate var words: DisplayText {
        switch self {
        case .notChosen: "not chosen"
        case .needs(let check): "it needs \(check.rawValue) to pass"
        case .runEnded: "the run had ended"
        case .noWait: "it needs --wait, with more seconds than a challenge should last"
        case .noBrowser: "it needs --session-url or --session-command"
        case .browserNamesNoUser: "it needs a --session-text or --session-command that tells users apart"
        case .linksNameNoUser: "it does not apply, since the login links name no user"
        case .enrollsOnce: "it does not apply, since the server enrols a user only once"
        case .enrollsAsAnother: "it does not apply, since a new enrolment is another account"
        case .noSecondUser: "it needs two users"

        case .linkHasNoKey: "it does not apply, since no key was found in the enrolment's URLs"
        case .acceptsWrongResponses: "the server accepts wrong responses, so there is nothing to count"
        case .rightRequestFails(let flaw):
            "a plain login failed too, with \(flaw.exchange?.reply.summary ?? ""), so the user may be blocked: \(flaw.cause.map { Explanation($0).message } ?? "")"
        case .notJudged(let reply): reply.obstacle?.message ?? "\(reply.host) did not answer in time"
        case .failed(let error): Explanation(error).message
        }
    }
}

extension LinkForOtherAccount: Explainable {
    package var explanation: Explanation {
        func words(_ names: Names) -> DisplayText {
            names.user.map { "\($0) at \(names.service)" } ?? "\(names.service)"
        }
        return Explanation(
            "the login link is for \(words(link)), but the metadata enrolled \(words(metadata))", .tellOperator)
    }
}

extension ServerLinkError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .noLink(let kind, let page?, let cause):
            Explanation(
                "the page of --\(kind.optionStem)-url gave no link (HTTP \(page.status) from \(page.host)): \(Explanation(cause).message)",
                .commandLine(
                    "it has to hold the link or the QR picture, or be that; if it needs a sign-in, pass --browser-header or use --\(kind.optionStem)-command"
                ))
        case .noLink(let kind, nil, let cause):
            Explanation(
                "--\(kind.optionStem)-command printed no link or picture: \(Explanation(cause).message)", .tryCommand)
        case .commandFailed(let role, .exited(let status, _)):
            Explanation("\(role.option) failed with status \(status)", .tryCommand)
        case .commandFailed(let role, .timedOut):
            Explanation("\(role.option) did not end in time", .commandLine("--timeout gives it longer"))
        case .commandFailed(let role, .killed): Explanation("\(role.option) was killed", .tryCommand)
        case .commandFailed(let role, .outputTooLarge):
            Explanation("\(role.option) printed more than 64 MiB", .tryCommand)
        }
    }
}

extension Remedy {
    fileprivate static let tryCommand: Remedy = .advice(
        "try it in a shell, with a user in TIQR_USER")
}

extension ScannedCode.Kind {
    fileprivate var optionStem: String { self == .enrollment ? "enroll" : "login" }
}

extension TesterCommand.Role {
    fileprivate var option: String {
        switch self {
        case .link(let kind): "--\(kind.optionStem)-command"
        case .session: "--session-command"
        case .hook(.finish): "--finish-command"
        case .hook(.reset): "--reset-command"
        }
    }
}
