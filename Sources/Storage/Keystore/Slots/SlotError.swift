import Failures

package enum SlotError: CodedError, Equatable {
    case wrongPassphrase(Passphrase.Slip?, hasRecoveryCode: Bool)
    case shortPassphrase
    case wrongRecoveryCode
    case noPassphrase
    case wrongKeyFile(name: String, keystore: String)
    case noKeyFile
    /// A device or keyring answered, but not with the key that it gave when the slot was added.
    case otherKey(Slot.Kind)
    case damaged(id: String, Slot.Kind)
    case noSuchKeyFileSlot(id: String)
    case noSuchSlot(id: String)
    /// No other slot has been shown to open in this run.
    case wouldLockOut(id: String)
    case onlyDevicesWouldStay

    package var code: FailureCode {
        switch self {
        case .wrongPassphrase, .wrongRecoveryCode, .noPassphrase, .wrongKeyFile, .noKeyFile, .otherKey: .wrongCredential
        case .damaged: .keystoreDamaged
        case .shortPassphrase, .noSuchKeyFileSlot, .noSuchSlot, .wouldLockOut, .onlyDevicesWouldStay: .usage
        }
    }
}
