import Cryptography
import Keystore
import Syncing

extension Flows {
    /// Starts or joins a sync folder, and creates the keystore if there is none. It takes proof, as a backup does.
    ///
    /// - Parameter isPassphraseTyped: One from a file gets one try.
    package func startSyncing(folder: String, isPassphraseTyped: Bool) throws -> Step<
        (keystore: Keystore, round: SyncRound)
    > {
        let start = try SyncStart(folder: folder)
        typealias Key = (passphrase: SecretBytes, joined: Backup.Sealed?)
        let key: Step<Key> =
            start.isJoining
            ? .asking(.syncPassphrase, then: .openingBackup, triesLeft: isPassphraseTyped ? 3 : 1) { passphrase, _ in
                .done((passphrase, try start.file(openedBy: passphrase)))
            } : .enterNew(.newSyncPassphrase) { .done(($0, nil)) }
        return try key.then { passphrase, joined in
            try provenKeystoreCreatingIfMissing().then { proven in
                .work(.syncing) { _ in
                    try proven.startSyncing(folder: start.folder, passphrase: passphrase, joining: joined)
                    do { return .done((proven.keystore, try sync(proven.keystore))) } catch {
                        try? proven.keystore.write { try $0.stopSyncing() }
                        throw error
                    }
                }
            }
        }
    }

    /// Reads and writes the folder now, however long that takes.
    package func sync(_ keystore: Keystore) throws -> SyncRound {
        guard let round = try SyncRound.run(for: keystore, isThorough: true),
            let settings = try SyncSettings(of: keystore)
        else { throw SyncError.noFolder }
        if let failure = round.failure { throw SyncError.folderFails(settings.folder, failure) }
        return round
    }

    /// Merges what other machines have written. Whatever the folder does, the caller goes on.
    func catchUp(_ keystore: Keystore) -> Step<Keystore> {
        let found: SyncRound?
        do { found = syncsByItself && !keystore.file.isPassive ? try SyncRound.run(for: keystore) : nil } catch {
            return Step.done(keystore).after([.syncFails(error)])
        }
        guard let round = found else { return .done(keystore) }
        var cautions = round.passedOver.sorted { $0.key < $1.key }.map(Caution.syncFilePassedOver)
        // A stick that is not plugged in is no news, as long as it has everything.
        if let failure = round.failure, let settings = try? SyncSettings(of: keystore),
            settings.hasUnwrittenChanges || !failure.isMissing
        {
            cautions.append(.syncFails(SyncError.folderFails(settings.folder, failure)))
        }
        return Step.done(keystore).after(cautions)
    }

    /// For a keystore that has been open for a while.
    package func refresh(_ keystore: Keystore) -> Step<Keystore> { .work(.syncing) { _ in catchUp(keystore) } }
}
