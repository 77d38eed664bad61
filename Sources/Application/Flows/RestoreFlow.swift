import Inventory
import Keystore
import POSIX
import Synchronization

/// Bringing a backup's identities into a keystore.
package struct RestoreFlow: Sendable {

    private let sealed: Backup.Sealed
    private let flows: Flows
    /// A passphrase from a file gets one try.
    package var isPassphraseTyped: Bool = true

    package init(_ sealed: Backup.Sealed, flows: Flows) {
        self.sealed = sealed
        self.flows = flows
    }

    /// - Parameter keystore: Called only once the backup has opened, since it may create one.
    package func restore(by merging: MergeFlow, into keystore: @escaping Step<Keystore>.Next) throws -> Step<Merge> {
        try open().then { backup in try keystore().then { merging.start(backup, into: $0) } }
    }

    /// For a keystore that nobody can open: it is renamed, never deleted, and a new one takes its place.
    package func startOver() throws -> Step<(keystore: Keystore, merge: Merge, oldFile: String?)> {
        let path = try flows.access.path
        let oldFile = Renamed()
        return try open().then { backup in
            let fresh: Step<Keystore>.Next = {
                try flows.createKeystore(sharing: false, offeringChoice: flows.attendance.asksAboutSlips) {
                    // A wrong PIN for a new security key leads here again.
                    if Files.exists(path) { try oldFile.path.withLock { $0 = try $0 ?? KeystoreFile.setAside(path) } }
                }
            }
            let creating =
                try Files.exists(path)
                ? flows.attendance.approval(of: .startOver(keystore: path), under: .unlessWaived, then: fresh) : fresh()
            return try creating.then { keystore in
                try MergeFlow(.leave, flows: flows).start(backup, into: keystore).then {
                    .done((keystore, $0, oldFile.path.withLock { $0 }))
                }
            }
        }
    }

    private final class Renamed: Sendable {
        let path: Mutex<String?> = Mutex(nil)
    }

    private func open() -> Step<Backup> {
        guard isPassphraseTyped else {
            return .enter(.backupPassphrase) { passphrase in
                .work(.openingBackup) { _ in .done(try sealed.open(passphrase: passphrase)) }
            }
        }
        return .asking(.backupPassphrase, then: .openingBackup) { passphrase, _ in
            .done(try sealed.open(passphrase: passphrase))
        }
    }

}
