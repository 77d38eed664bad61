import Failures

/// A request that got no whole reply.
package struct RequestError: CodedError {
    /// The texts are libcurl's own.
    package enum Cause: Sendable, Equatable {
        case unreachable(String)
        case timeout
        case cancelled
        case malformedProxy(variable: String)
        case proxyWantsPassword(variable: String)
        /// `lacksIssuer`: the chain ends in a certificate whose issuer was neither sent nor is a trusted root.
        case untrustedCertificate(String, lacksIssuer: Bool = false)
        case unreadableRoots(String)
        case noSecureConnection(String)
        case malformedReply(String)
        case replyTooLarge
    }

    package let cause: Cause
    package let host: String
    /// False only if the request is known not to have begun, so that no server can have seen it.
    package let mayHaveArrived: Bool

    package init(_ cause: Cause, host: String, mayHaveArrived: Bool) {
        self.cause = cause
        self.host = host
        self.mayHaveArrived = mayHaveArrived
    }

    package var code: FailureCode {
        switch cause {
        case .unreachable, .malformedProxy, .proxyWantsPassword: .unreachable
        case .timeout: .timeout
        case .cancelled: .declined
        case .untrustedCertificate, .unreadableRoots, .noSecureConnection: .tls
        case .malformedReply, .replyTooLarge: .unexpectedReply
        }
    }
}

extension Error {
    /// Whether this ended a request that no server can have seen.
    package var leftRequestUnsent: Bool { (self as? RequestError)?.mayHaveArrived == false }
}

/// A request that is not made, or a redirect that is not followed.
package enum TransportError: CodedError, Equatable {
    case plainHTTP(origin: String)
    case otherScheme
    case pointsAtThisMachine(server: String, target: String)
    case redirectToPlainHTTP(host: String)
    case malformedRedirect(host: String)
    case tooManyRedirects(host: String)
    case controlCharacterInHeader(name: String)
    case serverIsNoURL
    case notAPath(String)

    package var code: FailureCode {
        switch self {
        case .plainHTTP, .otherScheme, .pointsAtThisMachine, .redirectToPlainHTTP: .insecureURL
        case .malformedRedirect, .tooManyRedirects: .unexpectedReply
        case .controlCharacterInHeader, .serverIsNoURL, .notAPath: .usage
        }
    }
}

/// An error that a server's reply caused, or that came after one.
package protocol ReplyError: CodedError {
    var reply: HTTPResponse? { get }
}
