import Authenticator
import Keystore
import Support
import TiqrClient

extension Option {
    static let backupPassphraseFile: Option = Option(
        "--backup-passphrase-file", "F", help: "Read the backup's own passphrase from F")
}

extension Command {
    static let backup: Command = Command(
        "backup", ["FILE"], summary: "Write all identities to one encrypted file",
        details: "It has a passphrase of its own, is read back before success is reported, and replaces no file.",
        options: [.backupPassphraseFile]
    ) { context in
        let path = context.arguments.operand(0)
        guard !path.isEmpty, path != "-" else { throw context.arguments.usage("a backup needs the name of a new file") }
        guard !Files.exists(path) else { throw Failure.exists(path) }
        let keystore = try context.requiredKeystore(usingCache: false)
        let passphrase = try context.secret("backup passphrase", from: .backupPassphraseFile, isNew: true)
        let console = context.console
        let saved = try console.showingProgress("Backing up") { try keystore.backUp(to: path, passphrase: passphrase) }
        if saved.damaged > 0 {
            console.warn("\(saved.damaged, "damaged record is", "damaged records are") not in it; keep older backups")
        }
        try console.done(
            ["file": path, "records": saved.records.count, "damaged": saved.damaged],
            "Backed up \(saved.records.count, "identity", "identities") to \(path).")
        console.note("Keep it away from this machine. To use it: tiqr-client restore FILE")
    }

    static let restore: Command = Command(
        "restore", ["FILE"], summary: "Add the identities of a backup",
        details: """
            Creates the keystore if there is none. Known identities are left alone, and one with another secret is \
            counted as a conflict.
            """,
        options: [.backupPassphraseFile, .replace]
    ) { context in
        let path = context.arguments.operand(0)
        let sealed = try Backup.Sealed(path: path == "-" ? "/dev/stdin" : path)
        // A keystore is created only once the backup has opened.
        let existing = try context.existingKeystore()
        let passphrase = try context.secret("backup passphrase", from: .backupPassphraseFile, isNew: false)
        let backup = try context.console.showingProgress("Opening the backup") {
            try sealed.open(passphrase: passphrase)
        }
        let keystore = try existing ?? context.keystoreCreatingIfMissing()
        try context.report(keystore.restore(backup, replacing: context.arguments.has(.replace)))
    }
}

extension Context {
    func report(_ merge: Merge) throws {
        let conflicts = merge.conflicts
        try console.done(merge.json, merge.summary)
        guard !conflicts.isEmpty else { return }
        let names = conflicts.prefix(5).map { "\($0.name) (\($0.user))" as DisplayText }
        console.warn(
            """
            the keystore holds another secret for \(names.joined(separator: ", "))\(conflicts.count > 5 ? ", ..." : "") \
            and keeps it; --replace takes the file's instead
            """)
    }
}
