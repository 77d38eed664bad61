import Devices
import Failures
import Keystore
import UAF
import Unlocking

/// A registration needs a keystore, and there is nobody to choose its passphrase.
package struct NoWayToVerifyUser: CodedError {
    package let cause: any Error

    package var code: FailureCode { FailureCode(of: cause) }
}

extension UAFErrorCode {
    package init(of error: any Error) {
        switch error {
        case AccessError.noWayOpens(let cause): self.init(of: cause)
        case DeviceError.lockedOut, DeviceError.counterExhausted, DeviceError.pinBlockedUntilReplugged,
            DeviceError.pinBlockedForGood,
            DeviceError.wrongPIN(_, attemptsLeft: 0):
            self = .userLockout
        case DeviceError.noTouch: self = .userNotResponsive
        case KeystoreError.recordGone, KeystoreError.damaged(_, .recordDoesNotOpen),
            KeystoreError.damaged(_, .recordHoldsNoKey):
            self = .keyDisappeared
        case is NoWayToVerifyUser: self = .userNotEnrolled
        default: self = (error as? UAFError)?.applicationCode ?? Self.implied(by: FailureCode(of: error))
        }
    }

    private static func implied(by code: FailureCode) -> UAFErrorCode {
        switch code {
        case .insecureURL, .tls: .insecureTransport
        case .declined: .userCancelled
        case .unknownIdentity, .alreadyEnrolled: .noSuitableAuthenticator
        case .invalidMessage, .tooLarge, .unreadableSource: .protocolError
        case .locked, .wrongCredential: .accessDenied
        case .inputRequired, .ambiguousIdentity: .userNotResponsive
        case .keystoreUnwritable, .keystoreBusy: .insufficientResources
        default: .unknown
        }
    }
}
