import Authenticator
import Support
import TiqrProtocol

extension Option {
    static let pick: Option = Option("--pick", "N", help: "Take the Nth of several codes that fit, in reading order")

    static let clipboard: Option = Option("--clipboard", help: "Take a copied picture, link or file in place of SOURCE")
    static let screen: Option = Option("--screen", help: "Take a picture of the screen in place of SOURCE")

    static let source: [Option] = [clipboard, screen, pick]
}

extension Context {
    /// Only a source on the command line can be part of an unattended run.
    var consentRuleForSource: Consent.Rule { arguments.operands.isEmpty ? .unlessYes : .unlessUnattended }

    func readCodes() throws -> [Code] {
        let source = try source()
        return try console.showingProgress("Reading the code") { try source.codes() }
    }

    /// The one link of that kind in the source, or of either kind for nil.
    func readLink(of kind: Code.Kind?) throws -> TiqrLink { try choose(among: readCodes().links(of: kind)) }

    func choose(among links: [TiqrLink]) throws -> TiqrLink {
        if let picked = try pick(from: links) { return picked }
        if let only = links.first, links.count == 1 { return only }
        guard let prompt else {
            let list = links.prefix(5).enumerated().map { "\($0 + 1): \($1.choiceTitle)" as DisplayText }
            throw Failure(
                .ambiguousSource, "the source holds \(links.count) codes that fit (\(list.joined(separator: "; ")))",
                hint: "choose one with --pick N")
        }
        return try prompt.choose("Which code?", from: links, title: \.choiceTitle)
    }

    /// The one that `--pick` names, if it was given.
    func pick<Choice>(from choices: [Choice]) throws -> Choice? {
        guard let number = try arguments.integer(.pick, in: 1...1000) else { return nil }
        guard number <= choices.count else {
            throw arguments.usage("--pick is \(number), but \(choices.count, "code fits", "codes fit")")
        }
        return choices[number - 1]
    }

    private func source() throws -> Source {
        guard arguments.operands.count + [Option.clipboard, .screen].count(where: arguments.has) <= 1 else {
            throw arguments.usage("give only one of SOURCE, --clipboard and --screen")
        }
        if arguments.has(.clipboard) { return .clipboard }
        if arguments.has(.screen) { return .screen }
        guard let operand = arguments.operands.first else {
            let prompt = try prompt(
                for: "no source was given", or: "give a SOURCE: a link, a picture, - for stdin, --clipboard or --screen"
            )
            return Source(typed: try prompt.line("Paste a link, or drop a screenshot here: ", keepsTypeAhead: true))
        }
        guard ["-", "/dev/stdin"].contains(operand) else { return .text(operand) }
        try takeSecretsFromStandardInput()
        return .content(try Source.read("-"))
    }
}
