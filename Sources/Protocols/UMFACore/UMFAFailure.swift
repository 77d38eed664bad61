import Failures
import HTTPTransport

package enum UMFAFailure: ReplyError {
    case notEnrolled(user: String, origin: String)
    /// A definite no. The reason is the server's, if it gave one.
    case refused(reason: String?, HTTPResponse)
    case noVerdict(HTTPResponse)
    /// The server may have the new key, so it is kept.
    case registrationUnknown(cause: any CodedError)
    case tokenRequestMalformed(reason: String?, HTTPResponse)
    case tokenInvalid(reason: String?, HTTPResponse)
    case tokenNotJudged(reason: String?, HTTPResponse)
    /// The passphrase is empty, or the key is too short.
    case weakCredential

    package var code: FailureCode {
        switch self {
        case .notEnrolled: .unknownIdentity
        case .refused, .tokenInvalid: .refused
        case .noVerdict, .tokenNotJudged: .unexpectedReply
        case .registrationUnknown(let cause): cause.code
        case .tokenRequestMalformed: .invalidRequest
        case .weakCredential: .usage
        }
    }

    package var reply: HTTPResponse? {
        switch self {
        case .refused(_, let reply), .noVerdict(let reply), .tokenRequestMalformed(_, let reply),
            .tokenInvalid(_, let reply), .tokenNotJudged(_, let reply):
            reply
        case .registrationUnknown(let cause): (cause as? any ReplyError)?.reply
        case .notEnrolled, .weakCredential: nil
        }
    }
}
