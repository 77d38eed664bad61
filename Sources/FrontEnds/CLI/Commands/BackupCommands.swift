import Flows
import Inventory
import JSONCoding
import Keystore
import POSIX
import SafeText

extension Option {
    static let backupPassphraseFile: Option = Option(
        "--backup-passphrase-file", "F", help: "Read the backup's own passphrase from F")
    static let newer: Option = Option("--newer", help: "Of two secrets for one identity, use the later enrolment")
    static let startOver: Option = Option(
        "--start-over", help: "Rename a keystore that you cannot open, and restore into a new one")
}

extension Command {
    static let backup: Command = Command(
        "backup", ["FILE"], summary: "Write all identities to one encrypted file",
        details: "It has a passphrase of its own, is read back before success is reported, and replaces no file.",
        options: [.backupPassphraseFile]
    ) { context, flows in
        let path = context.arguments.operand(0)
        guard !path.isEmpty, path != "-" else { throw context.arguments.usage("a backup needs the name of a new file") }
        guard !Files.exists(path) else { throw KeystoreError.exists(path: path) }
        let keystore = try context.run(flows.provenKeystore())
        let saved = try context.run(flows.backUp(keystore, to: path))
        let console = context.console
        if saved.damaged > 0 {
            console.warn(
                .counted(
                    saved.damaged, one: "1 damaged record is not in it; keep older backups",
                    many: "\(saved.damaged) damaged records are not in it; keep older backups"))
        }
        try console.done(
            ["file": path, "records": saved.records.count, "damaged": saved.damaged], saved.backedUpMessage(to: path))
        console.note("Keep it away from this machine. To use it: tiqr-client restore FILE")
    }

    static let restore: Command = Command(
        "restore", ["FILE"], summary: "Add the identities of a backup",
        details: """
            Creates the keystore if there is none. Where an identity has another secret in the backup, \
            that is stored as the next to try. With --replace the backup's secret is used first, and with --newer the \
            later one. A secret that gives way is kept until a login shows which the server has.
            """,
        options: [.backupPassphraseFile, .replace, .newer, .dropPIN, .startOver]
    ) { context, flows in
        let arguments = context.arguments
        try arguments.forbid(.newer, with: .replace)
        let path = arguments.operand(0)
        var flow = RestoreFlow(try Backup.Sealed(path: path == "-" ? "/dev/stdin" : path), flows: flows)
        flow.isPassphraseTyped = !arguments.has(.backupPassphraseFile)
        guard !arguments.has(.startOver) else {
            let fresh = try context.run(flow.startOver())
            try context.console.report(fresh.merge, adding: ["oldKeystore": fresh.oldFile])
            if let oldFile = fresh.oldFile { context.console.note("The old keystore is now \(oldFile).") }
            return
        }
        let existing = try context.run(flows.existingKeystore())
        let merging = context.mergeFlow(flows)
        let merge = try context.run(
            flow.restore(by: merging) { try existing.map(Step.done) ?? flows.keystoreCreatingIfMissing() })
        try context.console.report(merge, adding: ["conflicting": merge.conflictsJSON])
        context.console.warn(of: merge.conflicts, \.whyLeftAlone.line)
        context.console.warn(of: merge.replaced.filter(\.isStepBackInTime)) {
            "\($0.title) now uses the older secret, and keeps the other to try next: \($0.dates)"
        }
    }
}

extension Context {
    func mergeFlow(_ flows: Flows) -> MergeFlow {
        MergeFlow(
            arguments.has(.replace) ? .replace : arguments.has(.newer) ? .takeNewer : .leave,
            mayDropPINs: arguments.has(.dropPIN), flows: flows)
    }
}

extension Console {
    /// The counts, and then a line for each change.
    func report(_ merge: Merge, adding members: JSONObject = [:]) throws {
        try report(merge.changes, under: merge.summary, members: merge.json + members)
    }

    func report(_ changes: [Merge.Change], under heading: DisplayText, members: @autoclosure () -> JSONObject) throws {
        let lines = { [output.paint(heading, .good)] + changes.map { "  \(output.flowed($0.words, indent: 2))" } }
        try result(members(), text: isQuiet ? nil : lines().joined(separator: "\n"))
    }
    func warn(of conflicts: [Conflict], _ describe: (Conflict) -> DisplayText) {
        let shown = conflicts.prefix(5)
        for conflict in shown { warn(describe(conflict)) }
        if conflicts.count > shown.count { warn("and so on, for \(conflicts.count - shown.count) more") }
    }
}
