import Encodings
import Flows
import SafeText

/// One row of the table from which the parser, help, completions and the man page's reference are made.
struct Command: Sendable {
    enum Group: CaseIterable {
        case everyday
        case browser
        case keystore
        case testing
        case protocols

        var title: DisplayText {
            switch self {
            case .everyday: "Everyday"
            case .browser: "The browser"
            case .keystore: "Keystore"
            case .testing: "For testers"
            case .protocols: "Other protocols"
            }
        }
    }

    /// One word, or two as in `key-file add`.
    let name: String
    /// Their placeholders. Optional ones are in brackets.
    let operands: [String]
    let summary: DisplayText
    let details: DisplayText
    let options: [Option]
    let examples: [String]
    let run: @Sendable (Context, Flows) throws -> Void

    init(
        _ name: String, _ operands: [String] = [], summary: DisplayText, details: DisplayText = "",
        options: [Option] = [],
        examples: [String] = [], run: @escaping @Sendable (Context, Flows) throws -> Void
    ) {
        self.name = name
        self.operands = operands
        self.summary = summary
        self.details = details
        self.options = options
        self.examples = examples
        self.run = run
    }

    var description: DisplayText { "\(summary). \(details)" }

    var words: [String] { name.split(byte: " ") }

    /// The name, the operands and the options that it cannot do without.
    var synopsis: String { ([name] + operands + options.filter(\.isRequired).map(\.synopsis)).joined(separator: " ") }

    var leastOperands: Int { operands.count { !$0.startsWithBytes("[") } }
}

struct Option: Sendable {
    /// With its dashes.
    let name: String
    /// Nil for a switch. `F` stands for a file.
    let placeholder: String?
    let help: DisplayText
    let short: String?
    let variable: String?
    private(set) var isRequired: Bool = false
    private(set) var isForTesters: Bool = false

    init(_ name: String, _ placeholder: String? = nil, short: String? = nil, variable: String? = nil, help: DisplayText)
    {
        self.name = name
        self.placeholder = placeholder
        self.help = help
        self.short = short
        self.variable = variable
    }

    var forTesters: Option {
        var copy = self
        copy.isForTesters = true
        return copy
    }

    var required: Option {
        var copy = self
        copy.isRequired = true
        return copy
    }

    var synopsis: String { placeholder.map { "\(name) \($0)" } ?? name }

    var explanation: DisplayText { variable.map { "\(help) (or \($0))" } ?? help }
}
