import Flows
import SafeText
import UAF

extension UAFError: Explainable {
    package var explanation: Explanation {
        let trace = Remedy.commandLine("see the exchange with --trace")
        let claims = Remedy.commandLine(
            "see tiqr-client uaf discover; --aaid and --assume-verified change what is claimed")
        return switch self {
        case .malformed(let flaw):
            Explanation(
                "the UAF message is malformed: \(flaw.words)", .advice("give the server's message whole and unchanged"))
        case .unsupportedVersion:
            Explanation("the message has no version from 1.0 to 1.2", .advice("ask for one of those"))
        case .criticalExtension(let id):
            Explanation("the server insists on the extension \(id)", .advice("no extension is supported"))
        case .transactionCannotBeShown:
            Explanation(
                "the transaction cannot be shown, so it is not signed",
                .advice("it has to be one line of plain text, up to 200 characters"))
        case .notAnOrigin(let text):
            Explanation("\"\(text)\" is not a web origin", .advice("give one like https://example.org"))
        case .plainHTTP(let origin):
            Explanation("\(origin) is plain HTTP", .advice("UAF needs HTTPS, except on loopback"))
        case .untrustedFacet(let facet, let appID, let reason):
            Explanation(
                "\(facet) may not use the AppID \(appID): \(reason.words)",
                .advice("check the origin; the request may be another site's"))
        case .alreadyRegistered:
            Explanation("the server already has a key of this keystore", .advice("deregister it first"))
        case .authenticatorNotAccepted: Explanation("the server's policy does not accept this authenticator", claims)
        case .noKeyMeetsPolicy(let appID, let hasKeys):
            Explanation("no key for \(appID) meets the policy", hasKeys ? claims : .advice("register first"))
        case .keyHasOtherAAID(let registered, let claimed):
            Explanation(
                "the key was registered with the AAID \(registered), not \(claimed)",
                .commandLine("pass --aaid '\(registered)'"))
        case .badCallback(let flaw):
            Explanation(
                "this is no UAF callback URL: \(flaw.words)", .advice("give the whole FidoUAFClient1:// URL, in quotes")
            )
        case .callbackLacksStatus:
            Explanation("the request has no responseCode", .advice("give the server's status code"))
        case .noRequest(let reply):
            Explanation("\(reply.host) answered with \(reply.summary) instead of a UAF request", .checkServerURL)
        case .noStatus(let reply):
            reply.obstacle
                ?? Explanation(
                    "\(reply.host) answered with \(reply.summary) instead of a UAF status code", .checkServerURL)
        case .contradictoryStatus(let status, let reply):
            Explanation(
                "\(reply.host) answered \(status) under HTTP \(reply.status), so the outcome is unknown", .tellOperator)
        case .refused(let status, let description, let reply):
            Explanation(
                description.map { "\(reply.host) answered \(status), \(Self.meaning(of: status)): \($0)" }
                    ?? "\(reply.host) answered \(status), \(Self.meaning(of: status))",
                [1480, 1492].contains(status)
                    ? .commandLine("the operator has to allow our AAID, or pass --aaid") : trace)
        case .tooManyOperations:
            Explanation("the server asks for more than \(TransportProfile.mostOperations) operations in a row", trace)
        case .otherTransaction(let text):
            Explanation(
                "the server wants another transaction signed: \(text)",
                .commandLine("nothing was signed; leave out --yes to decide for yourself"))
        case .otherOperations(let done, let wanted, _):
            Explanation(
                "the server asked for \(DisplayText.all(done.map(\.words))), which was done, but not for \(wanted.words)",
                trace)
        case .registrationUnknown(let cause):
            Explanation(cause).with(
                .commandLine("the server may have the key, so it is kept as unconfirmed: try uaf auth"))
        }
    }

    private static func meaning(of status: Int) -> DisplayText {
        switch status {
        case 1400: "it did not understand"
        case 1401: "a login is needed, or the key is not this user's"
        case 1403: "forbidden"
        case 1404: "not found"
        case 1408: "timed out"
        case 1480: "unknown AAID"
        case 1481: "unknown key"
        case 1490: "channel binding refused"
        case 1491: "the challenge is unknown, expired or used"
        case 1492: "unacceptable authenticator"
        case 1493: "revoked authenticator"
        case 1494: "unacceptable key"
        case 1495: "unacceptable algorithm"
        case 1496: "unacceptable attestation"
        case 1497: "unacceptable client"
        case 1498: "unacceptable content"
        case 1500: "server error"
        default: "refused"
        }
    }
}

extension UAFError.Flaw {
    fileprivate var words: DisplayText {
        switch self {
        case .notJSON: "it is not JSON"
        case .notAMessage: "it is neither a UAFMessage nor an array of messages"
        case .notAResponse: "it is not a response with an assertion"
        case .noVersion: "an entry has no version"
        case .repeatedVersion: "a version stands twice"
        case .unknownOperation: "its op is not Reg, Auth or Dereg"
        case .incompleteExtension: "an extension is incomplete"
        case .badText(let member, let length):
            "\(member) is not text of \(length.lowerBound) to \(length.upperBound) characters"
        case .badChallenge: "the challenge is not Base64 of 8 to 64 bytes"
        case .badPolicy: "the policy is not lists of criteria"
        case .badTransactionList: "the transaction is not a list of one or more renderings"
        case .badChannelBinding: "the channel bindings are not a JSON object of texts"
        case .noAuthenticator: "it names no authenticator"
        case .badKeyReference: "a key to deregister is not named as its version requires"
        }
    }
}

extension UAFError.Distrust {
    fileprivate var words: DisplayText {
        switch self {
        case .notHTTPS: "it is not HTTPS"
        case .otherDomain: "it belongs to another domain"
        case .listUnreachable(let cause): Explanation(cause).message
        case .noList: "it serves no list of trusted facets"
        case .notListed: "its list of trusted facets lacks this origin"
        }
    }
}

extension UAFError.CallbackFlaw {
    fileprivate var words: DisplayText {
        switch self {
        case .type: "its type is unknown"
        case .json: "its json is not Base64 of JSON"
        case .key: "its key is not 32 bytes"
        case .replyAddress: "its x-success is not a URL"
        }
    }
}

extension UAFPurpose {
    fileprivate var words: DisplayText {
        switch self {
        case .registration: "a registration"
        case .login: "a login"
        case .transaction: "a transaction"
        case .deregistration: "a deregistration"
        }
    }
}

extension NoWayToVerifyUser: Explainable {
    package var explanation: Explanation { Explanation(cause) }
}
