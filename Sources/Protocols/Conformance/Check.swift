import Failures
import HTTPTransport

/// One question about a server. They are asked in this order, and scripts see their names.
package enum Check: String, CaseIterable, Sendable {
    case enroll
    case login
    case metadataOnce = "metadata-once"
    case enrollmentSecretDiffers = "enrollment-secret-differs"
    case enrollmentOnce = "enrollment-once"
    case wrongResponse = "wrong-response"
    case missingResponse = "missing-response"
    case otherSession = "other-session"
    case replay
    case parallelReplay = "parallel-replay"
    case otherUser = "other-user"
    case expiry
    case shortSecret = "short-secret"
    case malformedSecret = "malformed-secret"
    case wrongUserID = "wrong-user-id"
    case loginByGET = "login-by-get"
    case lockout
    case errorPages = "error-pages"

    /// Whether finding this flaw is only a warning: it weakens the server, but lets nobody in by itself.
    var onlyWarns: Bool {
        [.shortSecret, .malformedSecret, .wrongUserID, .loginByGET, .lockout, .errorPages].contains(self)
    }

    /// Whether it has nothing to compare with unless a right response is accepted.
    var needsLogin: Bool {
        ![.enroll, .metadataOnce, .enrollmentSecretDiffers, .enrollmentOnce, .shortSecret, .malformedSecret]
            .contains(self)
    }
}

package struct CheckResult: Sendable {
    package enum Status: String, CaseIterable, Sendable {
        case pass
        case warn
        case fail
        case skip
    }

    package enum Verdict: Sendable {
        case sound
        /// `cause` is set where the plain path does not work.
        case flawed(Exchange, cause: (any Error)? = nil)
        case skipped(Skip)
    }

    package let check: Check
    package let verdict: Verdict
    package let milliseconds: Int

    package var status: Status {
        switch verdict {
        case .sound: .pass
        case .flawed: check.onlyWarns ? .warn : .fail
        case .skipped: .skip
        }
    }
}

/// Why a check was not made, or proved nothing.
package enum Skip: Error {
    case notChosen
    case needs(Check)
    case runEnded
    case noWait
    case linksNameNoUser
    case noSecondUser
    case sameChallengeAgain
    case linkHasNoKey
    case acceptsWrongResponses
    /// A refusal means nothing if the right request is refused too.
    case rightRequestRefused(Exchange)
    /// A gateway or a rate limit answered, and not the server's own code.
    case notJudged(HTTPResponse)
    case failed(any Error)
}

/// A login link that no app would answer with the account that was just enrolled.
package struct LinkForOtherAccount: CodedError {
    package typealias Names = (service: String, user: String?)

    package let link: Names
    package let metadata: Names

    package var code: FailureCode { .unknownIdentity }
}
