import Conformance
import SafeText

extension Symptom: Explainable {
    package var explanation: Explanation { Explanation(words, .commandLine("see it with --trace")) }

    private var words: DisplayText {
        switch self {
        case .rightResponseRefused(_, let diagnosis?): "the right response was refused, and \(diagnosis.words)"
        case .rightResponseRefused(startsWithZero: true, nil):
            "the right response, which starts with a zero, was refused"
        case .rightResponseRefused: "the right response was refused"
        case .revealsRightResponse: "the refusal gives the right one away"
        case .browserGetsIn: "the reply says no, but the browser is logged in"
        case .browserStaysOut:
            "the reply says yes, but the browser is not logged in, or the session option does not see it"
        case .browserIsInUnasked: "the browser is logged in before any response, or the session option always says yes"
        case .otherBrowserIsIn: "one that began another login is logged in too"
        case .browserIsAnotherUser: "it is not the one whose secret answered"
        case .wasAccepted(let probe): probe.words
        case .predictable(.varyLittle(let bits), let samples): "\(samples) of them differ in only about \(bits) bits"
        case .predictable(.repeating, let samples): "among \(samples) of them, some are the same"
        case .predictable(.rising, let samples): "\(samples) of them rise, as a clock does"
        case .predictable(.fixedStep, let samples): "\(samples) of them go in fixed steps"
        }
    }
}

extension Diagnosis {
    fileprivate var words: DisplayText {
        switch self {
        case .otherSuite(let suite):
            "the suite explains it: the server computes \(suite), and not what its metadata says"
        case .mistake(let mistake): "a known mistake explains it (\(mistake.rawValue)): \(mistake.words)"
        case .unexplained(let tries): "none of \(tries) other suites and known mistakes explains it"
        }
    }
}

extension Probe {
    fileprivate var words: DisplayText {
        switch self {
        case .digitChanged(let position): "the right one with another digit in place \(position)"
        case .digitsSwapped: "the right one with two digits swapped"
        case .digitMissing(atEnd: true): "the right one without its last digit"
        case .digitMissing: "the right one without its start"
        case .digitAdded(atEnd: true): "the right one with a digit after it"
        case .digitAdded: "the right one with a digit before it"
        case .literal(let text): "the text \(text)"
        case .usedResponse: "the one that has just logged in"
        case .sessionKeyInCapitals: "the second time with the session key in capitals"
        case .strangersSecret: "another user's secret logs this one in"
        case .laterGuess: "a wrong one logs in, after others have been refused"
        case .linksKeyInPost: "the link's key, in the POST"
        case .changedKey: "its own with one character changed"
        case .shortenedKey: "the first half of its own"
        case .emptyKey: "an empty one"
        case .postsKeyInLink: "the POST's key, for the metadata"
        case .sessionKeyAsKey: "a login's session key"
        case .userIDInPost: "it goes to the user that the POST names"
        }
    }
}
