import HTTPTransport
import Inventory
import Keystore
import SigningKeys
import TiqrClient
import UAF
import WebAuthn

/// What a person is asked to agree to. `Wording` knows the facts that they have to see first.
package enum Question: Sendable {
    /// Asked before the metadata is fetched, since that spends the link.
    case contact(WebURL)
    case enroll(PreparedEnrollment, hasPIN: Bool)
    /// The identity that is being replaced has one.
    case enrollWithoutPIN
    case logIn(PreparedLogin, Assurance)
    case logInAndChangePIN(PreparedLogin, Assurance)
    case showResponse(PreparedLogin, Assurance)
    case remove(InventoryEntry, forever: Bool)
    case recover(Inspection.Trouble, keystore: String)
    /// After a change of key, for a slot through which old copies still lead to the new one.
    case renewSlot(SlotSummary)
    case removeTwin(InventoryEntry)
    case useFilesSecrets([Conflict])
    case useBackupsSecret(Conflict, remaining: Int)
    case startOver(keystore: String)
    case keepRecoveryCode(RecoveryCode)
    case removeSlot(SlotSummary)
    case rekey(dropping: [SlotSummary])
    /// A callback's origin is only what its caller claims.
    case uaf(UAFAction, origin: String, appID: String, isOriginUnchecked: Bool)
    case actOnUAFStatus(UAFStatus, appID: String)
    case webAuthn(WebAuthnAction, Ceremony, user: String)
    case unenroll(origin: String, user: String)

    package enum UAFAction: Sendable {
        case register(user: String)
        case logIn(user: String)
        case confirm(transaction: String, user: String)
        case delete([SigningKey])
    }

    package enum WebAuthnAction: Sendable {
        case create
        case enroll
        case logIn
    }

    /// What a no costs, where that is more than asking again. A stray key must not say no to these.
    package var lossOnDeclining: ConsentError? {
        switch self {
        case .enroll, .enrollWithoutPIN: .enrollmentDeclined
        default: nil
        }
    }

    /// What is signed has to be seen, even where nobody is asked.
    package var mustBeShown: Bool { if case .uaf(.confirm, _, _, _) = self { true } else { false } }
}

/// The answers besides yes.
package enum Answer: Sendable, CaseIterable {
    case no
    case offline
    case otherSecret
    case setPIN
    case changePIN
    case newerForAll
}
