import HTTPTransport
import SafeText
import SigningKeys
import UMFACore
import WebAuthn

extension KeyError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .keystoreReplaced(let place):
            Explanation(
                "the keystore changed while the new key was on its way, and cannot take it", place.remedy ?? .reportBug)
        case .noKeyFits(let user?, let reference?):
            Explanation("\"\(reference)\" is no key of \"\(user)\" that fits", .seeList)
        case .noKeyFits(let user, let reference):
            Explanation("no key of \"\(user ?? reference ?? "")\" fits", .seeList)
        case .severalUsersFit(let keys):
            Explanation("\(keys.count) identities fit: \(DisplayText.sample(of: keys, \.choiceTitle))", .chooseIdentity)
        }
    }
}

extension WebAuthnError: Explainable {
    package var explanation: Explanation {
        let giveUnchanged = Remedy.advice("give the server's options as JSON, unchanged")
        return switch self {
        case .badOrigin(let text):
            Explanation(
                "WebAuthn cannot run at the origin \"\(text)\"",
                .advice("it has to be HTTPS with a host name, or http://localhost"))
        case .foreignRelyingParty(let origin, let id):
            Explanation(
                "\(origin) may not use the RP ID \"\(id)\"",
                .advice("check the origin; the options may be another site's"))
        case .badChallenge:
            Explanation("the WebAuthn options are malformed: their challenge is not Base64", giveUnchanged)
        case .badCredentialList:
            Explanation("the WebAuthn options are malformed: a listed credential has no id in Base64", giveUnchanged)
        case .badUser:
            Explanation(
                "the WebAuthn options are malformed: their user lacks a name, or an id of 1 to 64 bytes in Base64",
                giveUnchanged)
        case .noES256:
            Explanation("the server does not accept ES256", .advice("it is the only algorithm here; allow -7"))
        case .alreadyRegistered(let party):
            Explanation(
                "\(party) already has a credential of this keystore",
                .advice("log in with it, or delete it at the server first"))
        case .noCredentialFits(let party):
            Explanation("no credential here fits this login at \(party)", .advice("register first"))
        case .verificationRequired:
            Explanation(
                "the server requires user verification, and no passphrase was supplied",
                .commandLine("open the keystore with --passphrase-file; in a test, pass --assume-verified"))
        }
    }
}

extension UMFAFailure: Explainable {
    package var explanation: Explanation {
        func words(_ reason: String?, _ reply: HTTPResponse) -> DisplayText { reason.map { "\($0)" } ?? reply.summary }
        return switch self {
        case .notEnrolled(let user, let origin):
            Explanation("\(user) has no credential for \(origin) here", .advice("enrol first"))
        case .refused(let reason, let reply):
            (reason == nil ? reply.obstacle : nil)
                ?? Explanation(
                    "\(reply.host) refused: \(words(reason, reply))", .advice("check the user and the server's URL"))
        case .noVerdict(let reply):
            reply.obstacle
                ?? Explanation("\(reply.host) answered with \(reply.summary) instead of a verdict", .checkServerURL)
        case .registrationUnknown(let cause):
            Explanation(cause).with(
                .advice("the server may have the key, so it is kept as unconfirmed: try to authenticate"))
        case .tokenRequestMalformed(let reason, let reply):
            Explanation(
                "the server calls the request malformed: \(words(reason, reply))", .advice("check the token file"))
        case .tokenInvalid(let reason, let reply):
            Explanation(
                "the token is not valid: \(words(reason, reply))",
                .advice("check the user, the application and the API key, or authenticate again"))
        case .tokenNotJudged(let reason, let reply):
            Explanation("the server failed: \(words(reason, reply))", .advice("the token was not judged; try again"))
        case .weakCredential:
            Explanation("the passphrase is empty, or the key is too short", .advice("a key has at least 32 bytes"))
        }
    }
}

extension Remedy {
    static let checkServerURL: Remedy = .advice("check the server's URL")
}
