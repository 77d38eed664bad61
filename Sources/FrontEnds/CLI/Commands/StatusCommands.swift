import Checkup
import Flows
import JSONCoding
import Keystore
import POSIX
import SafeText
import Wording

extension Command {
    static let initialize: Command = Command(
        "init", summary: "Create an empty keystore",
        details:
            "It opens with each of --passphrase-file and --key-file that is given, or else in the way that you choose: a passphrase, or a device of this machine and a recovery code.",
        examples: ["init", "init --key-file ci.key"]
    ) { context, flows in
        let path = try flows.access.path
        guard !Files.exists(path) else { throw KeystoreError.exists(path: path) }
        if let trouble = Inspection(of: path).trouble {
            context.console.warn(Caution.copyHasMore(trouble, keystore: path).explanation.line)
        }
        try context.run(flows.createKeystore(sharing: false, offeringChoice: flows.attendance.asksAboutSlips))
        try context.console.done(["keystore": path], "Created \(path).")
    }

    static let status: Command = Command(
        "status", summary: "Say where the keystore is, whether it is locked, and what is not backed up",
        details: "It never asks for the passphrase."
    ) { context, flows in
        let status = try KeystoreStatus(flows)
        try context.console.result(status.json, text: context.console.output.list(status.facts))
    }

    static let doctor: Command = Command(
        "doctor", summary: "Check the keystore and the helpers",
        details:
            "It changes nothing, and fails only if the keystore is damaged or cannot be opened, or the key would not work."
    ) { context, flows in
        var flows = flows
        flows.isPassive = true
        let checkup = try Checkup(flows.access) { try context.run(flows.existingKeystore()) }
        let console = context.console
        let members: JSONObject = ["checks": checkup.findings.map(\.json)]
        if checkup.failure == nil || !console.isJSON {
            try console.result(members, text: console.output.list(checkup.findings))
        }
        guard var failure = checkup.failure.map(Failure.init) else { return }
        failure.siblings = members
        throw failure
    }
}

extension Palette {
    /// In three columns, or in a narrow terminal with each explanation under its name.
    fileprivate func list(_ findings: [Checkup.Finding]) -> DisplayText {
        func word(_ phrase: String) -> DisplayText { inLanguage(DisplayText(phrase: phrase)) }
        let nameWidth = findings.map { word($0.name).width }.max() ?? 0
        let verdictWidth = word(Checkup.Verdict.warning.rawValue).width
        let indent = nameWidth + verdictWidth + 4
        let isNarrow = columns.map { $0 < indent + 30 } ?? false
        return findings.map { finding -> DisplayText in
            let name = paint(word(finding.name).padded(to: nameWidth), .faint)
            let verdict = paint(word(finding.verdict.rawValue).padded(to: verdictWidth), finding.verdict.tone)
            let explanation = flowed(finding.explanation.line, indent: isNarrow ? 2 : indent)
            return isNarrow ? "\(name)  \(verdict)\n  \(explanation)" : "\(name)  \(verdict)  \(explanation)"
        }.joined(separator: "\n")
    }
}

extension Checkup.Verdict {
    fileprivate var tone: Palette.Tone {
        switch self {
        case .ok: .good
        case .warning: .warning
        case .damaged: .bad
        }
    }
}
