import CodeSources
import SafeText
import TiqrClient

extension Command {
    static let importIdentities: Command = Command(
        "import", ["FILE"], summary: "Add identities with plain secrets",
        details: """
            FILE, or - for standard input, has the form of Stepup-tiqr's test commands: { SERVICE: { \
            "authenticationUrl": URL, "ocraSuite": SUITE, "identities": { USER: { "secret": HEX } } } }. \
            A bad entry changes nothing. Creates the keystore if there is none.
            """,
        options: [.replace, .dropPIN]
    ) { context, flows in
        try context.takeSecretsFromStandardInput(for: flows)
        let identities = try IdentityImport(CodeSource.read(context.arguments.operand(0)))
        let keystore = try context.run(flows.keystoreCreatingIfMissing())
        let merge = try context.run(context.mergeFlow(flows).start(identities, into: keystore))
        try context.console.report(merge)
        context.console.warn(of: merge.conflicts) {
            "the keystore holds another secret for \($0.title) and keeps it; --replace takes the file's instead"
        }

    }

    static let completions: Command = Command(
        "completions", ["SHELL"], summary: "Print the completions for bash, zsh or fish", examples: ["completions bash"]
    ) { context, flows in
        guard let script = Completions.script(for: context.arguments.operand(0)) else {
            throw context.arguments.usage("SHELL is bash, zsh or fish")
        }
        try context.console.result(["script": script], text: DisplayText(trusted: script))
    }
}
