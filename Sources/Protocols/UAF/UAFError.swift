import Failures
import HTTPTransport

package enum UAFError: ReplyError {
    package enum Flaw: Sendable {
        case notJSON
        case notAMessage
        case notAResponse
        case noVersion
        case repeatedVersion
        case unknownOperation
        case incompleteExtension
        case badText(member: String, length: ClosedRange<Int>)
        case badChallenge
        case badPolicy
        case badTransactionList
        case noAuthenticator
        case badKeyReference
        case badChannelBinding
    }

    package enum Distrust: Sendable {
        case notHTTPS
        case otherDomain
        case listUnreachable(any Error)
        case noList
        case notListed
    }

    package enum CallbackFlaw: Sendable {
        case type
        case json
        case key
        case replyAddress
    }

    case malformed(Flaw)
    case unsupportedVersion
    case criticalExtension(id: String)
    case transactionCannotBeShown
    case notAnOrigin(String)
    case plainHTTP(origin: String)
    case untrustedFacet(facet: String, appID: String, Distrust)
    case alreadyRegistered
    case authenticatorNotAccepted
    case noKeyMeetsPolicy(appID: String, hasKeys: Bool)
    case keyHasOtherAAID(registered: String, claimed: String)
    case badCallback(CallbackFlaw)
    case callbackLacksStatus
    case noRequest(HTTPResponse)
    case noStatus(HTTPResponse)
    case contradictoryStatus(Int, HTTPResponse)
    case refused(status: Int, description: String?, HTTPResponse)
    case tooManyOperations
    case otherTransaction(String)
    case otherOperations(done: [UAFPurpose], wanted: UAFPurpose, HTTPResponse?)
    /// The server may have the new key, so it is kept.
    case registrationUnknown(cause: any Error)

    package var code: FailureCode {
        switch self {
        case .malformed, .unsupportedVersion, .criticalExtension, .transactionCannotBeShown, .notAnOrigin,
            .untrustedFacet, .callbackLacksStatus:
            .invalidMessage
        case .plainHTTP: .insecureURL
        case .alreadyRegistered: .alreadyEnrolled
        case .authenticatorNotAccepted, .noKeyMeetsPolicy, .keyHasOtherAAID: .unknownIdentity
        case .badCallback: .invalidLink
        case .noRequest, .noStatus, .contradictoryStatus, .tooManyOperations, .otherTransaction, .otherOperations:
            .unexpectedReply
        case .refused(let status, _, _): UAFStatus(status).failureCode ?? .refused
        case .registrationUnknown(let cause): FailureCode(of: cause)
        }
    }

    package var reply: HTTPResponse? {
        switch self {
        case .noRequest(let reply), .noStatus(let reply), .contradictoryStatus(_, let reply), .refused(_, _, let reply):
            reply
        case .otherOperations(_, _, let reply): reply
        case .registrationUnknown(let cause): (cause as? any ReplyError)?.reply
        default: nil
        }
    }

    /// Set if this is a refusal of the message itself.
    package var applicationCode: UAFErrorCode? {
        switch self {
        case .malformed, .criticalExtension: .protocolError
        case .unsupportedVersion: .unsupportedVersion
        case .transactionCannotBeShown: .invalidTransactionContent
        case .notAnOrigin, .untrustedFacet: .untrustedFacet
        default: nil
        }
    }
}

/// The error codes of the UAF application API.
package enum UAFErrorCode: Int, Sendable {
    case noError = 0x00
    case insecureTransport = 0x02
    case userCancelled = 0x03
    case unsupportedVersion = 0x04
    case noSuitableAuthenticator = 0x05
    case protocolError = 0x06
    case untrustedFacet = 0x07
    case keyDisappeared = 0x09
    case accessDenied = 0x0c
    case invalidTransactionContent = 0x0d
    case userNotResponsive = 0x0e
    case insufficientResources = 0x0f
    case userLockout = 0x10
    case userNotEnrolled = 0x11
    case unknown = 0xff
}

/// A server's status code.
package struct UAFStatus: Sendable, Equatable {
    package static let ok: UAFStatus = UAFStatus(1200)
    /// Accepted, but not finished.
    package static let accepted: UAFStatus = UAFStatus(1202)
    static let forbidden: UAFStatus = UAFStatus(1403)
    static let unacceptableContent: UAFStatus = UAFStatus(1498)
    static let unknownKey: UAFStatus = UAFStatus(1481)

    package let number: Int

    package init(_ number: Int) { self.number = number }

    /// Whether the request may only have been too old.
    package var isExpiry: Bool { [1408, 1491].contains(number) }

    /// The server failed, perhaps after it had done what was asked.
    package var isServerError: Bool { (1500..<1600).contains(number) }

    /// Nil unless it is a refusal.
    package var failureCode: FailureCode? {
        switch number {
        case Self.ok.number, Self.accepted.number: nil
        case 1400: .invalidRequest
        case 1401, Self.unknownKey.number: .invalidUser
        case 1491: .invalidChallenge
        default: .refused
        }
    }
}
