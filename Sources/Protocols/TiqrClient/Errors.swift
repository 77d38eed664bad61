import Failures
import HTTPTransport
import Keystore
import OCRA
import TiqrProtocol

/// Why no one identity answers a link.
package enum ChoiceError: CodedError {
    case nothingFits(AuthenticationChallenge, damagedRecords: Int)
    /// Only an identity that the user has removed fits.
    case removed(Identity)
    case noSuchIdentity(reference: String)
    case severalFit([Identity])
    case damagedRecordMayFit(besides: Identity)

    package var code: FailureCode {
        switch self {
        case .nothingFits(_, let damaged): damaged == 0 ? .unknownIdentity : .keystoreDamaged
        case .removed, .noSuchIdentity: .unknownIdentity
        case .severalFit, .damagedRecordMayFit: .ambiguousIdentity
        }
    }
}

package enum LoginError: ReplyError {
    case linkDoesNotFit(suite: String, OCRAError)
    case linkCutShort(length: Int, expected: Int)
    case storedURLMalformed
    case pinSettingsOutOfBounds
    case pinMissing
    /// The account got another secret, with a PIN of its own, while a question was waiting.
    case secretChanged
    case refused(LoginRefusal)
    case newPINNotSaved(cause: any Error, HTTPResponse)

    package var code: FailureCode {
        switch self {
        case .linkDoesNotFit, .linkCutShort: .invalidLink
        case .storedURLMalformed, .pinSettingsOutOfBounds: .keystoreDamaged
        case .pinMissing: .inputRequired
        case .secretChanged: .unknownIdentity
        case .refused(let refusal): refusal.meaning.failureCode
        case .newPINNotSaved(let cause, _): FailureCode(of: cause)
        }
    }

    package var reply: HTTPResponse? {
        switch self {
        case .refused(let refusal): refusal.reply
        case .newPINNotSaved(_, let reply): reply
        default: nil
        }
    }
}

package enum EnrollmentError: ReplyError {
    case linkURLMalformed
    case noMetadata(HTTPResponse)
    case badMetadata(MetadataError, HTTPResponse)
    case metadataURLMalformed(member: String, HTTPResponse)
    case alreadyEnrolled(Metadata)
    case refused(ServerReply, HTTPResponse)
    /// The link is spent, but the secret never left.
    case notSent(cause: any Error)
    /// The server may have the secret, so it is kept.
    case outcomeUnknown(cause: any Error, Identity, Rescue)
    /// The server said yes, but the keystore could not note that.
    case notActivated(cause: any Error, Identity, Rescue, HTTPResponse)

    package var code: FailureCode {
        switch self {
        case .linkURLMalformed: .invalidLink
        case .badMetadata(.unsupportedSuite, _): .unsupportedSuite
        case .noMetadata, .badMetadata, .metadataURLMalformed: .invalidMetadata
        case .alreadyEnrolled: .alreadyEnrolled
        case .refused(let meaning, _): meaning.failureCode
        case .notSent(let cause), .outcomeUnknown(let cause, _, _), .notActivated(let cause, _, _, _):
            FailureCode(of: cause)
        }
    }

    /// One-time URLs and the secret are masked in it.
    package var reply: HTTPResponse? {
        switch self {
        case .refused(_, let reply), .notActivated(_, _, _, let reply): reply
        case .noMetadata(let reply), .badMetadata(_, let reply), .metadataURLMalformed(_, let reply): reply
        case .outcomeUnknown(let cause, _, _): (cause as? any ReplyError)?.reply
        default: nil
        }
    }

    /// The identity that stays in the keystore all the same.
    package var keptIdentity: Identity? {
        switch self {
        case .outcomeUnknown(_, let identity, _), .notActivated(_, let identity, _, _): identity
        default: nil
        }
    }
}

extension HTTPResponse {
    /// Whether the body says yes once its status and any PHP notices are left aside. That is no proof of success.
    package var readsAsYes: Bool { ServerReply(status: 200, body: (afterPHPNotices ?? self).body) == .accepted }
}

extension ServerReply {
    /// For a reply that is not a yes.
    var failureCode: FailureCode {
        switch self {
        case .invalidResponse: .invalidResponse
        case .invalidChallenge: .invalidChallenge
        case .invalidUser: .invalidUser
        case .invalidRequest: .invalidRequest
        case .accountBlocked: .accountBlocked
        case .clientNotAllowed, .refused: .refused
        case .accepted, .unrecognized: .unexpectedReply
        }
    }
}
