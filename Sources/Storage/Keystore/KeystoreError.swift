import Failures
import POSIX

package enum KeystoreError: CodedError {
    package enum Damage: Sendable, Equatable {
        case pages
        case length
        case tables
        case noHeader
        case headerAndKeyDiffer
        case slot
        case recordDoesNotOpen(id: String)
        case recordHoldsNoKey(id: String)
        /// In SQLite's own words.
        case other(String)
    }

    case exists(path: String)
    case unopenable(path: String, SystemError)
    case brokenLink(BrokenLink)
    /// The folder of the keystore that the settings name. `config set` made it, so it has gone since.
    case folderGone(String)
    case noLocks(path: String)
    case notAKeystore(path: String, isEmpty: Bool)
    case tooNew(path: String, format: Int, newest: Int)
    case damaged(path: String, Damage)
    /// It is whole, but damage to its neighbours hides it from look-ups.
    case hiddenRecord(path: String, id: String)
    case rekeyWouldLose(damagedRecords: Int)
    /// The reason is in the system's or SQLite's own words.
    case unwritable(path: String, reason: String)
    case busy(path: String)
    /// It is a safety copy or the like, whose slots follow those of its keystore.
    case isSideFile(path: String)
    case noSafetyCopy(path: String)
    case keepsChanging(path: String)
    /// Another program has changed the master key or the slots.
    case keysChanged
    case recordGone(id: String)

    package var code: FailureCode {
        switch self {
        case .exists: .fileExists
        case .unopenable, .brokenLink, .folderGone, .noLocks, .unwritable, .isSideFile: .keystoreUnwritable
        case .notAKeystore, .damaged, .hiddenRecord, .rekeyWouldLose: .keystoreDamaged
        case .tooNew: .keystoreTooNew
        case .busy, .keepsChanging: .keystoreBusy
        case .keysChanged: .locked
        case .recordGone, .noSafetyCopy: .unknownIdentity

        }
    }
}

extension Files {
    /// A file behind a broken link must not pass for a missing one: a new enrolment would lock the old one out.
    package static func requireNoBrokenLink(on path: String) throws(KeystoreError) {
        if let link = BrokenLink(on: path) { throw .brokenLink(link) }
    }

    /// `publish`, for a keystore, a key file or a backup.
    package static func publishPrecious(_ content: UnsafeRawBufferPointer, at path: String) throws(KeystoreError) {
        try requireNoBrokenLink(on: path)
        do { try publish(content, at: path) } catch {
            throw error.isAlreadyThere && exists(path)
                ? .exists(path: path) : .unwritable(path: path, reason: error.reason)
        }
    }
}
