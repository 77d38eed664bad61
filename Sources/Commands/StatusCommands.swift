import Authenticator
import Keystore
import Support

extension Command {
    static let initialize: Command = Command(
        "init", summary: "Create an empty keystore",
        details:
            "It opens with each of --passphrase-file and --key-file that is given, or else with a passphrase that you type.",
        examples: ["init", "init --key-file ci.key"]
    ) { context in
        let path = try context.vault.path
        guard !Files.exists(path) else { throw Failure.exists(path) }
        _ = try context.createKeystore(sharing: false)
        try context.console.done(["keystore": path], "Created \(path).")
    }

    static let status: Command = Command(
        "status", summary: "Say where the keystore is, whether it is locked, and what is not backed up",
        details: "It never asks for the passphrase."
    ) { context in
        let status = try VaultStatus(context.vault)
        try context.console.result(status.json, text: context.console.output.list(status.facts))
    }
}
