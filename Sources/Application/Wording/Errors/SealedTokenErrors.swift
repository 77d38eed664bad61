import HTTPTransport
import SafeText
import SealedToken

extension SealedTokenError: Explainable {
    package var explanation: Explanation {
        let keyForm = Remedy.commandLine("a public key is Base64 of 97 bytes; see sealed keygen")
        let signInAgain = Remedy.advice("run it again, and sign in at the address that it prints")
        let checkClient = Remedy.commandLine("check --token-url, --client-id and the request's client secret")
        return switch self {
        case .emptyKey: Explanation("the public key is empty", keyForm)
        case .keyNotBase64: Explanation("the public key is not Base64", keyForm)
        case .keyNotOnCurve: Explanation("the public key is not a point on P-384", keyForm)
        case .sealingFailed(let cause):
            Explanation("the token could not be sealed: \(Explanation(cause).message)", .reportBug)
        case .notARequest:
            Explanation(
                "the message is no authentication request for an OAuth code",
                .advice("it needs requestIdentifier, and oauth2 with responseType, scope, state and clientSecret"))
        case .replyHoldsNoToken(let reason):
            Explanation(
                reason.map { "the reply holds no token: \($0)" } ?? "the reply holds no token",
                .advice("send a new request"))
        case .tokenDoesNotOpen(let cause):
            Explanation(
                "the token does not open: \(cause.words)", .advice("give it whole, with the key of its request"))
        case .nobodySignedIn(let seconds):
            Explanation(
                "nobody signed in within \(seconds) seconds",
                .advice("run it again, and open the address that it prints"))
        case .foreignState: Explanation("the redirect's state is not this request's", signInAgain)
        case .noCode(let error):
            Explanation(
                error.map { "the provider gave no code: \($0)" } ?? "the provider gave no code: no reason", signInAgain)
        case .tokenEndpointUnreachable(let cause): Explanation(cause)
        case .emptyTokenReply(let reply):
            reply.obstacle
                ?? Explanation("the token endpoint answered with nothing (HTTP \(reply.status))", checkClient)
        case .noAccessToken(let reply, let error?):
            Explanation("the token endpoint gave no access token (HTTP \(reply.status), \(error))", checkClient)
        case .noAccessToken(let reply, nil):
            reply.obstacle ?? Explanation("the token endpoint gave no access token (HTTP \(reply.status))", checkClient)
        }
    }
}

extension SealedTokenError.Unopenable {
    fileprivate var words: DisplayText {
        switch self {
        case .tooShort: "it is not Base64 of at least 113 bytes"
        case .noPoint: "it does not start with a point on P-384"
        case .changed: "it was changed, or sealed for another key"
        }
    }
}
