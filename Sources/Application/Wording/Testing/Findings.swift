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

    package var facts: [Fact] {
        [
            Fact("Sent", sent), Fact("Received", received), Fact("Why it matters", why),
            Fact("To repeat it", howToRepeat),
        ]
    }
}

extension CheckResult {
    /// One clause, for a table.
    package var headline: DisplayText {
        switch verdict {
        case .sound: check.words.sound
        case .flawed(_, let cause):
            cause.map { "\(check.words.flawed): \(Explanation($0).message)" } ?? check.words.flawed
        case .skipped(let skip): skip.words
        }
    }

    package var finding: Finding? {
        guard case .flawed(let exchange, _) = verdict else { return nil }
        let again: DisplayText = "run this again with --only \(check.rawValue) --trace"
        let text =
            (check == .errorPages ? exchange.stackTrace : nil)
            ?? String(lossy: exchange.reply.body.trimmed.prefix(1000))
        return Finding(
            sent: DisplayText(untrusted: exchange.request, limit: 500),
            received: "HTTP \(exchange.reply.status) \(DisplayText(untrusted: text, limit: 200))", why: check.words.why,
            howToRepeat: check.words.byHand.map { "\(again), or by hand: tiqr-client \($0)" } ?? again)
    }

    /// The headline and the finding, on one line.
    package var detail: DisplayText {
        ([headline] + (finding?.facts ?? []).map { "\($0.label): \($0.value)" }).joined(separator: ". ")
    }
}

extension Skip {
    fileprivate var words: DisplayText {
        switch self {
        case .notChosen: "not chosen"
        case .needs(let check): "it needs \(check.rawValue) to pass"
        case .runEnded: "the run had ended"
        case .noWait: "it needs --wait, with more seconds than a challenge should last"
        case .linksNameNoUser: "the login links name no user"
        case .noSecondUser: "it needs two users"
        case .sameChallengeAgain: "the server gave the same login link twice"
        case .linkHasNoKey: "no key was found in the enrolment link"
        case .acceptsWrongResponses: "the server accepts wrong responses, so there is nothing to count"
        case .rightRequestRefused(let exchange):
            "the right response was refused too, with \(exchange.reply.summary), so the user may be blocked"
        case .notJudged(let reply): reply.obstacle?.message ?? "\(reply.host) did not answer in time"
        case .failed(let error): Explanation(error).message
        }
    }
}

extension RightResponseRefused: Explainable {
    package var explanation: Explanation {
        Explanation("the right response was refused", .commandLine("see it with --trace"))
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
                    "it has to hold the link or be the QR picture; if it needs a sign-in, pass --header or use --\(kind.optionStem)-command"
                ))
        case .noLink(let kind, nil, let cause):
            Explanation(
                "--\(kind.optionStem)-command printed no link: \(Explanation(cause).message)", .tryCommand)
        case .commandFailed(let kind, .exited(let status, _)):
            Explanation("--\(kind.optionStem)-command failed with status \(status)", .tryCommand)
        case .commandFailed(let kind, .timedOut):
            Explanation("--\(kind.optionStem)-command did not end in time", .commandLine("--timeout gives it longer"))
        case .commandFailed(let kind, .killed): Explanation("--\(kind.optionStem)-command was killed", .tryCommand)
        case .commandFailed(let kind, .outputTooLarge):
            Explanation("--\(kind.optionStem)-command printed more than 64 MiB", .tryCommand)
        }
    }
}

extension Remedy {
    fileprivate static let tryCommand: Remedy = .advice(
        "try it in a shell, with a user in TIQR_USER: it has to print one link or picture")
}

extension ScannedCode.Kind {
    fileprivate var optionStem: String { self == .enrollment ? "enroll" : "login" }
}
