import Failures
import HTTPTransport
import JSONCoding

package enum SealedTokenError: CodedError {
    package enum Unopenable: Sendable {
        case tooShort
        case noPoint
        case changed
    }

    case emptyKey
    case keyNotBase64
    case keyNotOnCurve
    case sealingFailed(cause: any Error)
    case notARequest
    case replyHoldsNoToken(reason: String?)
    case tokenDoesNotOpen(Unopenable)
    case nobodySignedIn(seconds: Int)
    case foreignState
    case noCode(providersError: String?)
    case tokenEndpointUnreachable(cause: any Error)
    /// The body of these replies is never shown, since it may hold a token.
    case emptyTokenReply(HTTPResponse)
    case noAccessToken(HTTPResponse, providersError: String?)

    package var code: FailureCode {
        switch self {
        case .emptyKey, .keyNotBase64, .keyNotOnCurve, .notARequest, .replyHoldsNoToken, .tokenDoesNotOpen,
            .foreignState:
            .invalidMessage
        case .nobodySignedIn: .timeout
        case .noCode: .refused
        case .tokenEndpointUnreachable(let cause), .sealingFailed(let cause): FailureCode(of: cause)
        case .emptyTokenReply: .unexpectedReply
        case .noAccessToken(_, let error): error == nil ? .unexpectedReply : .refused
        }
    }

    package var appleError: AppleError? {
        switch self {
        case .emptyKey: .cryptor(1)
        case .keyNotBase64: .cryptor(2)
        case .keyNotOnCurve: .cryptor(3)
        case .sealingFailed: .cryptor(4)
        case .foreignState, .noCode: .noCode
        case .tokenEndpointUnreachable, .emptyTokenReply: .authentication(2)
        case .noAccessToken: .authentication(3)
        case .notARequest, .replyHoldsNoToken, .tokenDoesNotOpen, .nobodySignedIn: nil
        }
    }
}

/// An error as a device reports it to the business.
package struct AppleError: Sendable {
    static let noCode: AppleError = .authentication(1)

    private let code: Int
    private let domain: String

    static func cryptor(_ code: Int) -> AppleError { AppleError(code: code, domain: "cryptor") }

    /// Apple gives only the stem of this domain.
    static func authentication(_ code: Int) -> AppleError { AppleError(code: code, domain: "authentication") }

    package var json: JSONObject { ["code": code, "domain": "com.apple.icloud.messages.business." + domain] }
}
