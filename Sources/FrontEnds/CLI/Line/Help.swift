import Desktop
import Encodings
import Product
import SafeText

struct Help {
    private static let widest: Int = 80
    private static let leastRoom: Int = 24

    private let columns: Int

    init(for palette: Palette) { columns = min(Self.widest, palette.columns ?? Self.widest) }

    private var sourceNote: DisplayText {
        """
        SOURCE is a link, a picture of a QR code, a text that holds either, or - for standard input; \
        --clipboard, --screen, --tmux or --camera can stand in its place. \
        ID is an identity's id, name or user.
        """
    }

    /// The first screen: what a person needs.
    var overview: DisplayText {
        let usage: [(String, DisplayText)] = [
            ("tiqr-client setup", "Start here: one key and one click to log in"),
            ("tiqr-client", "Open the terminal app"),
            ("tiqr-client enroll shot.png", "Enrol from a screenshot of the QR code"),
        ]
        return parts([
            paragraph("tiqr-client: a Tiqr authenticator for the terminal"), section("Usage", usage),
            section("Commands", rows(of: Command.forPeople)),
            [paragraph(sourceNote), paragraph("More: tiqr-client help all | options | COMMAND")].joined(
                separator: "\n"),
        ])
    }

    /// `all`, `options`, a command, or the first word of several. `roff` and `desktop-entry` are for the build.
    func page(on topic: [String]) throws -> DisplayText {
        switch topic {
        case []: return overview
        case ["all"]: return parts(Command.Group.allCases.map(section) + [paragraph(sourceNote)])
        case ["desktop-entry"]: return DisplayText(trusted: DesktopEntries.entry(program: Product.name))
        case ["roff"]: return DisplayText(trusted: Manual.reference)
        case ["options"]: return section("Options for every command", rows(of: Option.global))
        default:
            let commands = Command.all.filter { $0.words.starts(with: topic) }
            guard !commands.isEmpty else { throw Arguments.unknownCommand(topic, among: Command.all) }
            return parts(commands.map(page(on:)) + ["More options: tiqr-client help options"])
        }
    }

    private func page(on command: Command) -> DisplayText {
        var page: [DisplayText] = ["Usage: tiqr-client \(command.synopsis)", paragraph(command.description)]
        if !command.examples.isEmpty {
            page.append(
                (["Examples:"] + command.examples.map { DisplayText(trusted: "  tiqr-client \($0)") }).joined(
                    separator: "\n"))
        }
        for (title, isForTesters) in [("Options", false), (Command.Group.testing.title, true)] as [(DisplayText, Bool)]
        {
            let options = command.options.filter { $0.isForTesters == isForTesters }
            if !options.isEmpty { page.append(section(title, rows(of: options))) }
        }
        return parts(page)
    }

    private func section(_ group: Command.Group) -> DisplayText { section(group.title, rows(of: Command.table(group))) }

    private func rows(of commands: [Command]) -> [(String, DisplayText)] {
        commands.map { (([$0.name] + $0.operands).joined(separator: " "), $0.summary) }
    }

    private func section(_ title: DisplayText, _ rows: [(term: String, meaning: DisplayText)]) -> DisplayText {
        let width = rows.map(\.term.count).max() ?? 0
        let room = columns - width - 4
        let lines = rows.flatMap { term, meaning -> [DisplayText] in
            guard room >= Self.leastRoom || columns == Self.widest else {
                return ["  \(term)"] + meaning.wrapped(to: columns - 6).map { "      \($0)" }
            }
            return meaning.wrapped(to: room).enumerated().map { index, line -> DisplayText in
                "  \(DisplayText(trusted: index == 0 ? term : "").padded(to: width))  \(line)"
            }
        }
        return (["\(title):"] + lines).joined(separator: "\n")
    }

    private func rows(of options: [Option]) -> [(String, DisplayText)] {
        options.map { option in (option.short.map { "\($0), \(option.name)" } ?? option.synopsis, option.explanation) }
    }

    private func paragraph(_ text: DisplayText) -> DisplayText {
        text.wrapped(to: columns).joined(separator: "\n")
    }

    private func parts(_ parts: [DisplayText]) -> DisplayText { parts.joined(separator: "\n\n") }
}
