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

    static let doctor: Command = Command(
        "doctor", summary: "Check the keystore and the helpers",
        details: "It changes nothing, and fails only if the keystore is damaged or cannot be opened."
    ) { context in
        let checkup = try Checkup(context.vault) { try context.existingKeystore() }
        let console = context.console
        let members: JSONObject = ["checks": checkup.findings.map(\.json)]
        let facts = checkup.findings.map { finding in
            let tone: Palette.Tone = [.ok: .good, .warning: .warning][finding.verdict] ?? .bad
            let verdict = console.output.paint(DisplayText(trusted: finding.verdict.rawValue).padded(to: 7), tone)
            return Approval.Fact(finding.subject, "\(verdict)  \(finding.detail)")
        }
        if checkup.failure == nil || !console.isJSON { try console.result(members, text: console.output.list(facts)) }
        guard var failure = checkup.failure else { return }
        failure.context = members
        throw failure
    }
}
