import Encodings
import POSIX
import SafeText
import Settings
import TiqrProtocol

/// A command line, checked against the command table.
struct Arguments: Sendable {
    /// Nil if none was named.
    private(set) var command: Command?
    private(set) var operands: [String] = []
    private var values: [String: [String]] = [:]

    init(_ words: [String], commands: [Command]) throws {
        try takeOptions(from: words[...], known: Option.global + commands.flatMap(\.options))
        if has(.version) { return }
        guard !operands.isEmpty else {
            if !has(.help) { try check(against: .app) }
            return
        }
        guard let command = commands.first(where: { operands.starts(with: $0.words) }) else {
            if has(.help) { return }
            if operands.count == 1, operands.allSatisfy(Self.isSource) {
                self.command = .open
                try check(against: .open)
                return
            }
            throw Self.unknownCommand(operands, among: commands)
        }
        self.command = command
        operands.removeFirst(command.words.count)
        if !has(.help) { try check(against: command) }
    }

    func has(_ option: Option) -> Bool { values[option.name] != nil }

    /// The last value given.
    subscript(option: Option) -> String? { values[option.name]?.last }

    func all(_ option: Option) -> [String] { values[option.name] ?? [] }

    /// The option as it was given, for another run of this program.
    func words(of option: Option) -> [String] {
        option.placeholder == nil ? (has(option) ? [option.name] : []) : all(option).map { "\(option.name)=\($0)" }
    }

    /// An operand or option that the table requires, so the parser has made sure of it.
    func operand(_ index: Int) -> String { operands.dropFirst(index).first ?? "" }

    func value(_ option: Option) -> String { self[option] ?? "" }

    /// The option's value as `convert` reads it. `expected` words the error if it cannot.
    func read<Value>(_ option: Option, expected: DisplayText, _ convert: (String) -> Value?) throws -> Value? {
        guard let text = self[option] else { return nil }
        guard let value = convert(text) else { throw usage("\(option.name) takes \(expected)") }
        return value
    }

    func integer(_ option: Option, in range: ClosedRange<Int>) throws -> Int? {
        try read(option, expected: "a whole number from \(range.lowerBound) to \(range.upperBound)") { text in
            Int(digits: text.utf8).flatMap { range.contains($0) ? $0 : nil }
        }
    }

    /// For an option that takes seconds, whole or not.
    func milliseconds(_ option: Option, mostSeconds: Int) throws -> Int? {
        try read(option, expected: "a number of seconds, at most \(mostSeconds)") { text in
            Double(text).flatMap { (0...Double(mostSeconds)).contains($0) ? Int($0 * 1000) : nil }
        }
    }

    func seconds(_ option: Option) throws -> Int? {
        try read(option, expected: "a time from 1s to 720h, with s, m or h", TimeSpan.seconds)
    }

    /// Fails if `option` is given together with any of the others.
    func forbid(_ option: Option, with others: Option...) throws {
        guard has(option), let other = others.first(where: has) else { return }
        throw usage("\(option.name) and \(other.name) do not go together")
    }

    /// Fails if `option` is given without the one that it belongs to.
    func allow(_ option: Option, onlyWith other: Option) throws {
        if has(option), !has(other) { throw usage("\(option.name) needs \(other.name)") }
    }

    func usage(_ message: DisplayText) -> Failure {
        Failure(.usage, message, hint: command.map { "see tiqr-client help \($0.name)" } ?? "see tiqr-client help")
    }

    static func unknownCommand(_ words: [String], among commands: [Command]) -> Failure {
        let word = words.first ?? ""
        guard LinkParser.scheme(of: word) == nil, word.utf8.count <= 40, !word.containsBytes(".") else {
            return Failure(
                .usage, "a command has to come first", hint: "put enroll, auth or open before a link or file")
        }
        let actions = commands.filter { $0.words.count == 2 && $0.words.first == word }.compactMap(\.words.last)
        guard actions.isEmpty else {
            let nearest = words.dropFirst().first.flatMap { Spelling.nearest(to: $0, among: actions) }
            return Failure(
                .usage, "\(word) takes one of: \(actions.joined(separator: ", "))",
                hint: nearest.map { "did you mean \"\(word) \($0)\"?" } ?? "see tiqr-client help \(word)")
        }
        let nearest = Spelling.synonyms[word] ?? Spelling.nearest(to: word, among: commands.compactMap(\.words.first))
        return Failure(
            .usage, "unknown command \"\(word)\"",
            hint: nearest.map { "did you mean \"\($0)\"?" } ?? "see tiqr-client help")
    }

    /// A mistyped command has none of these characters.
    private static func isSource(_ word: String) -> Bool {
        word.utf8.contains(where: "./:".utf8.contains) || Files.isRegular(word)
    }

    private mutating func takeOptions(from words: ArraySlice<String>, known: [Option]) throws {
        var rest = words
        while let word = rest.popFirst() {
            if word == "--" {
                operands += rest
                return
            }
            guard word.startsWithBytes("-"), word != "-" else {
                operands.append(word)
                continue
            }
            let (head, attached) = word.bytes.cut(at: "=")
            let name = String(lossy: head)
            guard let option = known.first(where: { $0.name == name || $0.short == name }) else {
                let nearest = Spelling.nearest(to: name, among: known.map(\.name))
                throw Failure(
                    .usage, "unknown option \(DisplayText.brief(name))",
                    hint: nearest.map { "did you mean \($0)?" } ?? "see tiqr-client help options")
            }
            guard let placeholder = option.placeholder else {
                guard attached == nil else { throw usage("\(name) takes no value") }
                values[option.name] = []
                continue
            }
            // An empty path is an unset shell variable, and must not fall back to the default keystore.
            guard let value = attached.map({ String(lossy: $0) }) ?? rest.popFirst(),
                placeholder != "F" || !value.isEmpty
            else { throw usage("\(name) needs a value: \(option.synopsis)") }
            values[option.name, default: []].append(value)
        }
    }

    private func check(against command: Command) throws {
        let allowed = Set((Option.global + command.options).map(\.name))
        if let stray = values.keys.sorted().first(where: { !allowed.contains($0) }) {
            throw usage(self.command == nil ? "\(stray) needs a command" : "\(command.name) does not take \(stray)")
        }
        guard operands.count <= command.operands.count else {
            throw usage("too many arguments for \(command.synopsis); put a link or a name with spaces in quotes")
        }
        guard operands.count >= command.leastOperands, command.options.allSatisfy({ !$0.isRequired || has($0) }) else {
            throw usage("something is missing: tiqr-client \(command.synopsis)")
        }
    }
}
