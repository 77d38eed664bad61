import Support

/// The error codes of the UAF application API.
package enum ErrorCode: Int {
    case insecureTransport = 0x02
    case userCancelled = 0x03
    case unsupportedVersion = 0x04
    case noSuitableAuthenticator = 0x05
    case protocolError = 0x06
    case untrustedFacet = 0x07
    case accessDenied = 0x0c
    case invalidTransactionContent = 0x0d
    case userNotResponsive = 0x0e
    case unknown = 0xff

    package init(_ failure: Failure) {
        let implied: ErrorCode =
            switch failure.code {
            case .insecureURL, .tls: .insecureTransport
            case .declined: .userCancelled
            case .unknownIdentity, .alreadyEnrolled: .noSuitableAuthenticator
            case .invalidMessage, .tooLarge, .unreadableSource: .protocolError
            case .locked, .wrongCredential: .accessDenied
            case .inputRequired, .ambiguousIdentity: .userNotResponsive
            default: .unknown
            }
        self = failure.details["errorCode"].integer.flatMap(ErrorCode.init) ?? implied
    }

    /// A refusal of the message itself.
    func failure(_ message: DisplayText, hint: DisplayText) -> Failure {
        var failure = Failure(.invalidMessage, message, hint: hint)
        failure.details["errorCode"] = rawValue.json
        return failure
    }

    static func malformed(_ reason: DisplayText) -> Failure {
        protocolError.failure(
            "the UAF message is malformed: \(reason)", hint: "give the server's message whole and unchanged")
    }
}
