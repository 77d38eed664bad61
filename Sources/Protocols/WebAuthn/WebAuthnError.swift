import Failures

package enum WebAuthnError: CodedError {
    case badOrigin(String)
    case foreignRelyingParty(origin: String, id: String)
    case badChallenge
    case badCredentialList
    case badUser
    case noES256
    case alreadyRegistered(relyingParty: String)
    case noCredentialFits(relyingParty: String)
    case verificationRequired

    package var code: FailureCode {
        switch self {
        case .badOrigin, .foreignRelyingParty, .badChallenge, .badCredentialList, .badUser, .noES256: .invalidMessage
        case .alreadyRegistered: .alreadyEnrolled
        case .noCredentialFits: .unknownIdentity
        case .verificationRequired: .inputRequired
        }
    }
}
