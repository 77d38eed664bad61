import Failures

/// What a check has found. A check throws it.
package struct Flaw: Error {
    /// Nil where no one exchange shows the flaw: it is in many values together, or in what the browser sees.
    package let exchange: Exchange?
    /// What it was exactly, where the check's own words do not say.
    package let cause: (any Error)?

    init(_ exchange: Exchange?, _ cause: (any Error)? = nil) {
        self.exchange = exchange
        self.cause = cause
    }

    /// This is never just a warning, whichever check has met it.
    var letsStrangerIn: Bool {
        switch cause as? Symptom {
        case .browserGetsIn, .wasAccepted(.laterGuess): true
        default: false
        }
    }
}

package enum Symptom: Error {
    case rightResponseRefused(startsWithZero: Bool, Diagnosis?)
    case revealsRightResponse
    case browserGetsIn
    case browserStaysOut
    case browserIsInUnasked
    case otherBrowserIsIn
    case browserIsAnotherUser
    case wasAccepted(Probe)
    case predictable(Spread.Pattern, samples: Int)
}

/// What was wrong with a request, in the checks that send several kinds.
package enum Probe: Sendable, Equatable {
    case digitChanged(position: Int)
    case digitsSwapped
    case digitMissing(atEnd: Bool)
    case digitAdded(atEnd: Bool)
    case literal(String)
    case laterGuess
    case usedResponse
    case sessionKeyInCapitals
    case strangersSecret

    case linksKeyInPost
    case changedKey
    case shortenedKey
    case emptyKey
    case postsKeyInLink
    case sessionKeyAsKey
    case userIDInPost
}

/// What makes a server accept the response that it has refused.
package enum Diagnosis: Sendable {
    case otherSuite(String)
    case mistake(OCRAMistake)
    /// So many other ways to compute it were refused too.
    case unexplained(tries: Int)
}

/// The plain path did not work. It is a flaw in `enroll` and `login`, and an obstacle to the other checks.
struct PlainPathBroken: Error {
    let exchange: Exchange
    let cause: any Error
}

/// A login link that no app would answer with the account that was just enrolled.
package struct LinkForOtherAccount: CodedError {
    package typealias Names = (service: String, user: String?)

    package let link: Names
    package let metadata: Names

    package var code: FailureCode { .unknownIdentity }
}
