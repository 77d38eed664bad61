/// The stable name of a way to fail. Scripts and the history see it.
package enum FailureCode: String, Sendable, CaseIterable {
    /// Where the cause lies.
    package enum Category: Sendable {
        case thisProgram
        case call
        case input
        case unlocking
        case identity
        case server
        case connection
        case storage
        case user
    }

    case `internal`
    case helperMissing = "helper_missing"
    case cacheUnavailable = "cache_unavailable"
    case usage
    case inputRequired = "input_required"
    case fileExists = "file_exists"
    case unreadableSource = "unreadable_source"
    case noQRCode = "no_qr_code"
    case invalidLink = "invalid_link"
    case wrongLinkKind = "wrong_link_kind"
    case ambiguousSource = "ambiguous_source"
    case tooLarge = "too_large"
    case invalidMessage = "invalid_message"
    case wrongOrigin = "wrong_origin"
    case locked
    case wrongCredential = "wrong_credential"
    case unknownIdentity = "unknown_identity"
    case ambiguousIdentity = "ambiguous_identity"
    case alreadyEnrolled = "already_enrolled"
    case invalidResponse = "invalid_response"
    case invalidChallenge = "invalid_challenge"
    case invalidUser = "invalid_user"
    case invalidRequest = "invalid_request"
    case accountBlocked = "account_blocked"
    case refused
    case invalidMetadata = "invalid_metadata"
    case unsupportedSuite = "unsupported_suite"
    case unexpectedReply = "unexpected_reply"
    case unexpectedOutcome = "unexpected_outcome"
    case checkFailed = "check_failed"
    case unreachable
    case timeout
    case tls
    case insecureURL = "insecure_url"
    case keystoreDamaged = "keystore_damaged"
    case keystoreTooNew = "keystore_too_new"
    case keystoreUnwritable = "keystore_unwritable"
    case keystoreBusy = "keystore_busy"
    case declined

    /// An error without a code of its own is a fault of ours.
    package init(of error: any Error) { self = (error as? any CodedError)?.code ?? .internal }

    package var category: Category {
        switch self {
        case .internal, .helperMissing, .cacheUnavailable: .thisProgram
        case .usage, .inputRequired, .fileExists: .call
        case .unreadableSource, .noQRCode, .invalidLink, .wrongLinkKind, .ambiguousSource, .tooLarge, .invalidMessage,
            .wrongOrigin:
            .input
        case .locked, .wrongCredential: .unlocking
        case .unknownIdentity, .ambiguousIdentity, .alreadyEnrolled: .identity
        case .invalidResponse, .invalidChallenge, .invalidUser, .invalidRequest, .accountBlocked, .refused,
            .invalidMetadata, .unsupportedSuite, .unexpectedReply, .unexpectedOutcome, .checkFailed:
            .server
        case .unreachable, .timeout, .tls, .insecureURL: .connection
        case .keystoreDamaged, .keystoreTooNew, .keystoreUnwritable, .keystoreBusy: .storage
        case .declined: .user
        }
    }
}

/// An error as data. `Wording` turns it into a sentence and a remedy.
package protocol CodedError: Error {
    var code: FailureCode { get }
}

/// Something that cannot happen unless this program or its installation is broken.
package struct Fault: CodedError {
    /// For a bug report, so it is never translated.
    package let detail: String

    package init(_ detail: String) { self.detail = detail }

    package var code: FailureCode { .internal }
}
