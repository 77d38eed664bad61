import Cryptography
import Devices
import Encodings
import Inventory
import Keystore
import SigningKeys
import Syncing
import TiqrClient
import TiqrProtocol
import Unlocking

package enum Activity: Sendable {
    case openingKeystore
    case unlocking
    case askingKeyring
    case askingDevice
    case runningCommand
    case waitingForTouch
    case waitingForTwoTouches
    case savingSlot
    case sealing
    case creatingKeystore
    case findingIdentity
    case fetchingMetadata
    case enrolling
    case loggingIn
    case computingResponse
    case switchingSecret
    case backingUp
    case syncing
    case recovering
    case openingBackup
    case restoring
    case removing

    /// Whether its outcome has to be awaited even after a cancellation.
    package var changesThings: Bool {
        switch self {
        case .enrolling, .loggingIn, .computingResponse, .switchingSecret, .restoring, .removing, .savingSlot,
            .waitingForTwoTouches, .sealing, .backingUp, .recovering:
            true
        default: false
        }
    }
}

package enum Choice: Sendable {
    case link([TiqrLink])
    case identity([InventoryEntry])
    case entry([InventoryEntry])
    case key([SigningKey])
    case firstWay([NewWay])
}

package enum SecretRequest: Sendable {
    /// A recovery code will do for a passphrase. `isRecoveryCode` is set if there is nothing else.
    case passphrase(keystore: String, cacheWouldDo: Bool, isRecoveryCode: Bool)
    case newPassphrase
    case wayThatStays(Slot.Kind)
    /// If it can be skipped, an empty answer leads on to the next way to unlock.
    case slotPIN(Device, canBeSkipped: Bool)
    /// It may be short if the TPM limits guesses in a way that its users cannot undo.
    case newSlotPIN(mayBeShort: Bool)
    case firstPassphrase(keystore: String)
    case pin(Identity)
    case enrollmentPIN
    case changedPIN
    case backupPassphrase
    case newBackupPassphrase
    case syncPassphrase
    case newSyncPassphrase
    /// An empty answer passes the copy over.
    case passphraseOfCopy(path: String)
    /// An empty answer leads to a new code.
    case codeToRenew

    /// A prompt for this never gives up by itself, since the one-time link would be wasted.
    package var mayFollowSpentLink: Bool { if case .enrollmentPIN = self { true } else { false } }

    /// Throws if the secret may not be chosen. A prompt calls this after the first entry, so that it can ask again.
    package func check(new secret: SecretBytes) throws {
        switch self {
        case .firstPassphrase, .newPassphrase, .newBackupPassphrase, .newSyncPassphrase:
            try Passphrase(secret).checkAsNew()
        case .newSlotPIN(mayBeShort: false): try TPMMethod.checkLength(ofUncounted: secret)
        case .enrollmentPIN, .changedPIN, .newSlotPIN:
            guard secret.read({ !$0.trimmed.isEmpty }) else { throw PINError.blank }
        case .passphrase, .wayThatStays, .slotPIN, .pin, .backupPassphrase, .syncPassphrase, .passphraseOfCopy,
            .codeToRenew:
            break
        }
    }
}

package enum Caution: Sendable {
    case damagedRecordMayFit
    case pinGivenButNotSet
    /// The same is asked for again.
    case wrongCredential(any Error)
    case wayDoesNotWork(any Error)
    case spaceAroundPIN
    case commandHasOldPassphrase
    case copyHasMore(Inspection.Trouble, keystore: String)
    case syncFails(any Error)
    case syncFilePassedOver(name: String, SyncRound.Flaw)
    case oldSlotsStay([SlotSummary])
    case oldCopiesStay(paths: [String])
    case syncPassphraseStays
    case nowBrowserOnly
    case browserOnlyNotSaved(any Error)

}

package enum Recovery: Sendable {
    /// With another PIN.
    case tryAgain
    /// Puts the account's other secret first, and starts the login anew.
    case otherSecret
    /// Shows the response instead of sending it.
    case offline
}
