import Conformance
import Glibc
import SafeText

/// What a check says in a report.
struct CheckWords {
    let sound: DisplayText
    let flawed: DisplayText
    let why: DisplayText
}

extension Check {
    /// - Parameter count: The tries, rounds or samples behind a pass.
    func words(count: Int = 1) -> CheckWords {
        switch self {
        case .enroll:
            CheckWords(
                sound: "a new secret is accepted", flawed: "an enrolment does not work", why: "nobody can enrol")
        case .login:
            CheckWords(
                sound: "the right response is accepted", flawed: "a login does not work", why: "nobody can log in")
        case .metadataOnce:
            CheckWords(
                sound: "an enrolment link works once", flawed: "the metadata is served twice",
                why: "whoever sees the QR code can fetch it too, and enrol a secret of their own")
        case .enrollmentSecretDiffers:
            CheckWords(
                sound: "the POST URL does not hold the link's key", flawed: "the POST URL holds the link's key",
                why: "whoever sees the QR code can post a secret, even after the app has fetched the metadata")
        case .enrollmentOnce:
            CheckWords(
                sound: "a second secret is refused", flawed: "a second secret is accepted at the same URL",
                why: "whoever finds that URL in a log can replace the user's secret")
        case .enrollmentKeys:
            CheckWords(
                sound: "both URLs refuse the other's key, a session key, and their own key changed, cut or empty",
                flawed: "an enrolment takes a wrong key",
                why: "whoever sees a QR code, or none at all, can enrol a secret of their own")
        case .refusedSecret:
            CheckWords(
                sound: "a secret whose POST was refused does not log in",
                flawed: "a secret logs in though its POST was refused",
                why: "the secret is stored before the request is checked, so a stranger's takes the user's place")
        case .secretOwner:
            CheckWords(
                sound: "two enrolments that overlap each keep their own secret",
                flawed: "a secret does not go to the user who enrolled it",
                why: "one user's app can then log in as another")
        case .oldSecret:
            CheckWords(
                sound: "the old secret is refused after a new enrolment",
                flawed: "the old secret still works after a new enrolment",
                why: "a lost or stolen phone goes on logging in")
        case .noSecret:
            CheckWords(
                sound: "an empty secret does not log in, before or after an enrolment",
                flawed: "an empty secret logs in",
                why: "anyone can compute the response of a user who has no secret yet")
        case .otherBrowser:
            CheckWords(
                sound: "a login lets in the browser that began it, and not those that began others",
                flawed: "a login reaches the wrong browser",
                why: "a stranger who waits at the login page gets in when the user logs in")
        case .browserUser:
            CheckWords(
                sound: "one user's secret does not log the browser in as another",
                flawed: "the browser is logged in as the wrong user",
                why: "anyone who has enrolled can log in as anyone else")
        case .randomChallenge:
            CheckWords(
                sound: "\(count) challenges show no repeat, counter or clock", flawed: "challenges can be foreseen",
                why: "a response can be had in advance, or used again")
        case .randomSessionKey:
            CheckWords(
                sound: "\(count) session keys show no repeat, counter or clock", flawed: "session keys can be foreseen",
                why: "a stranger can find other people's logins, and answer or spoil them")
        case .randomEnrollmentKey:
            CheckWords(
                sound: "the keys of \(count) enrolments show no repeat, counter or clock",
                flawed: "enrolment keys can be foreseen",
                why: "a stranger can find another user's enrolment, and post a secret first")
        case .numericResponse:
            CheckWords(
                sound: "the response with .0 after it, or a zero before it, is refused",
                flawed: "the response is compared as a number",
                why: "a loose comparison takes many texts for one, and often takes more than was meant")
        case .wrongResponse:
            CheckWords(
                sound: "\(count) responses that are nearly right are refused", flawed: "a wrong response is accepted",
                why: "a stranger can log in without the secret")
        case .missingResponse:
            CheckWords(
                sound: "an absent or empty response is refused", flawed: "an absent or empty response is accepted",
                why: "a stranger can log in without the secret")
        case .otherSession:
            CheckWords(
                sound: count > 1
                    ? "the response to an older, a newer or a used challenge is refused"
                    : "the response to a used challenge is refused",
                flawed: "another challenge's response is accepted",
                why: "a user who approves their own login also approves a stranger's")
        case .replay:
            CheckWords(
                sound: "a response works once", flawed: "a response is accepted twice",
                why: "whoever sees a response can use it again")
        case .parallelReplay:
            CheckWords(
                sound:
                    "of three copies sent at once, one was accepted in each of \(count) rounds; a race that \(Self.percentFound(in: count))% of rounds hit would have shown, 19 times in 20",
                flawed: "several copies of a response, sent at once, are accepted",
                why: "a challenge is checked and spent in two steps, so a quick copy gets in between")
        case .otherUser:
            CheckWords(
                sound: "only the user that a link names may answer it",
                flawed: "another user may answer a link that names one",
                why: "anyone who has enrolled can pass another user's second factor")
        case .expiry:
            CheckWords(
                sound: "a challenge is refused after the wait", flawed: "a challenge outlives the wait",
                why: "a code that a stranger started can be passed to the user long afterwards")
        case .shortSecret:
            CheckWords(
                sound: "secrets of one byte and of eight are refused",
                flawed: "a secret of eight bytes or fewer is accepted",
                why: "a faulty app can enrol a secret that can be guessed")
        case .malformedSecret:
            CheckWords(
                sound: "a secret that is absent, empty or not hex is refused",
                flawed: "a secret that is absent, empty or not hex is accepted",
                why: "the account then cannot log in, or logs in with an empty key")
        case .wrongUserID:
            CheckWords(
                sound: "a response under another userId is refused",
                flawed: "the right response is accepted under another userId",
                why: "logs and limits that trust this field can be made to blame another user")
        case .loginByGET:
            CheckWords(
                sound: "a login by GET is refused", flawed: "a login by GET is accepted",
                why: "responses end up in logs, and any web page can make a browser send guesses")
        case .lockout:
            CheckWords(
                sound: "after fourteen wrong responses, the right one does not log in",
                flawed: "fourteen wrong responses do not keep the user out",
                why: "the app's PIN has four digits, and only the server can limit guesses at it")
        case .errorPages:
            CheckWords(
                sound: "no reply of this run showed a stack trace", flawed: "a reply shows a stack trace",
                why: "it gives away paths and versions, and at times the arguments of a call")
        }
    }

    /// The least share of rounds that a race has to hit for so many rounds to find it with 95% certainty.
    private static func percentFound(in rounds: Int) -> Int {
        Int((100 * (1 - pow(0.05, 1 / Double(rounds)))).rounded(.up))
    }
}

extension Check.Ground {
    package var words: DisplayText {
        switch self {
        case .protocolText: "the protocol's text"
        case .rfc6287: "RFC 6287"
        case .goodPractice: "good practice"
        }
    }
}
