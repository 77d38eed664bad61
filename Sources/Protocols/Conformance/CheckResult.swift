import HTTPTransport

package struct CheckResult: Sendable {
    package enum Status: String, CaseIterable, Sendable {
        case pass
        case warn
        case fail
        case skip
    }

    package enum Verdict: Sendable {
        /// With the number of tries, rounds or samples, for the checks whose words give it.
        case sound(count: Int = 1)
        case flawed(Flaw)
        case skipped(Skip)
    }

    package let check: Check
    package let verdict: Verdict
    /// Whether the tester expects its finding.
    package let isKnown: Bool
    /// Whether it has asked who was logged in, and not only read the replies.
    package let sawBrowser: Bool
    package let milliseconds: Int

    package var flaw: Flaw? { if case .flawed(let flaw) = verdict { flaw } else { nil } }
    package var skip: Skip? { if case .skipped(let skip) = verdict { skip } else { nil } }

    package var status: Status {
        switch verdict {
        case .sound: .pass
        case .flawed(let flaw): check.onlyWarns && !flaw.letsStrangerIn ? .warn : .fail
        case .skipped: .skip
        }
    }
}

/// Why a check was not made, or proved nothing. A check throws it.
package enum Skip: Error {
    /// Scripts see the names.
    package enum Kind: String, Sendable {
        case notChosen = "not_chosen"
        case notApplicable = "not_applicable"
        case needsOption = "needs_option"
        /// It applies, so this fails the run.
        case notMade = "not_made"
    }

    case notChosen
    case linksNameNoUser
    case linkHasNoKey
    case enrollsOnce
    case enrollsAsAnother
    case noWait
    case noBrowser
    case browserNamesNoUser
    case noSecondUser
    case needs(Check)
    case runEnded
    case acceptsWrongResponses
    /// A refusal means nothing if the right request is refused too.
    case rightRequestFails(Flaw)
    /// A gateway or a rate limit answered, and not the server's own code.
    case notJudged(HTTPResponse)
    case failed(any Error)

    package var kind: Kind {
        switch self {
        case .notChosen: .notChosen
        case .linksNameNoUser, .acceptsWrongResponses, .linkHasNoKey, .enrollsOnce, .enrollsAsAnother: .notApplicable
        case .noWait, .noBrowser, .browserNamesNoUser, .noSecondUser: .needsOption
        case .needs, .runEnded, .rightRequestFails, .notJudged, .failed:
            .notMade
        }
    }
}
