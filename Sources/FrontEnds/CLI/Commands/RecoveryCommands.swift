import Flows
import JSONCoding
import Keystore
import SafeText
import Syncing

extension Option {
    static let off: Option = Option("--off", help: "Stop syncing; the files in the folder stay")
}

extension Command {
    static let recover: Command = Command(
        "recover", ["[ID]"], summary: "Undo a removal, or mend the keystore from its safety copy",
        details: """
            With an ID it brings back an identity that was removed. Without one it brings back what the safety copy, or a \
            sync tool's conflict copy, has and the keystore lacks. It rebuilds a keystore that is missing or damaged, and \
            keeps the damaged file. What was removed stays removed.
            """,
        examples: ["recover", "recover work"]
    ) { context, flows in
        guard context.arguments.operands.isEmpty else { return try context.undoRemoval(flows) }
        let outcome = try context.run(RecoveryFlow(flows: flows).start())
        let heading: DisplayText =
            outcome.isRebuilt
            ? "The keystore is rebuilt from its safety copy."
            : outcome.changes.isEmpty ? "Nothing was missing." : "Recovered."
        let console = context.console
        try console.report(
            outcome.changes, under: heading,
            members: [
                "changes": outcome.changes.map(\.json), "rebuilt": outcome.isRebuilt,
                "damagedFile": outcome.damagedFile, "unopened": outcome.unopened,
            ])
        if let file = outcome.damagedFile { console.note("The damaged keystore is now \(file).") }
        for file in outcome.merged.filter(SideFiles(of: outcome.keystore.path).conflictCopies.contains) {
            console.note("\(file) is merged, and can be deleted.")
        }
        for file in outcome.unopened { console.warn("\(file) does not open in this way, and is left as it is") }
    }

    static let sync: Command = Command(
        "sync", ["[FOLDER]"], summary: "Keep a backup in a folder, and stay in step with other machines",
        details: """
            FOLDER can be on a stick, or one that Syncthing, Nextcloud or rclone carries. It has a passphrase of its own. \
            From then on every change is written there, and other machines' changes are merged before a login. Without \
            FOLDER it syncs now, and names what has changed.
            """,
        options: [.backupPassphraseFile, .off], examples: ["sync ~/Sync/tiqr", "sync"]
    ) { context, flows in
        let arguments = context.arguments
        var flows = flows
        flows.syncsByItself = false
        if arguments.has(.off) {
            guard arguments.operands.isEmpty else { throw arguments.usage("--off takes no FOLDER") }
            try context.run(flows.requiredKeystore()).write { try $0.stopSyncing() }
            return try context.console.done(["folder": nil as String?], "Syncing is off.")
        }
        let (keystore, round) = try context.syncNow(flows)
        guard let settings = try SyncSettings(of: keystore) else { throw SyncError.noFolder }
        try context.console.report(
            round.changes, under: "In step with \(settings.folder).",
            members: settings.json + ["changes": round.changes.map(\.json)])
        for flaw in settings.flaws { context.console.warn(flaw) }
    }
}

extension Context {
    fileprivate func undoRemoval(_ flows: Flows) throws {
        let keystore = try run(flows.requiredKeystore())
        let entry = try keystore.bringBack(run(flows.removedEntry(arguments.operand(0), in: keystore)))
        try console.done(entry.resultMembers, "\(entry.name) (\(entry.user)) is back.")
    }

    fileprivate func syncNow(_ flows: Flows) throws -> (keystore: Keystore, round: SyncRound) {
        guard let folder = arguments.operands.first else {
            let keystore = try run(flows.requiredKeystore())
            return (keystore, try console.showingProgress("Syncing") { try flows.sync(keystore) })
        }
        guard !folder.isEmpty else { throw arguments.usage("the name of the folder is empty") }
        return try run(flows.startSyncing(folder: folder, isPassphraseTyped: !arguments.has(.backupPassphraseFile)))
    }
}
