import Consent
import Cryptography
import Desktop
import Encodings
import Failures
import Flows
import Glibc
import POSIX
import SafeText
import Synchronization
import TerminalUI
import Wording

/// Questions on the controlling terminal, so that a picture can come through stdin at the same time.
struct Prompt: Sendable {
    enum Style {
        /// All that is not yes is no. The others ask again.
        case noByDefault
        case noDefault
        /// For offers that can be undone, and never for consent.
        case yesByDefault
    }

    private static let lineLimit: Int = 256 << 10

    /// The English ones count in every language.
    private static let yeses: [String] = spellings(of: ["y", "yes"])
    private static let noes: [String] = spellings(of: ["n", "no"])
    private static let triesForNewSecret: Int = 3

    /// The last answer that was given, by any prompt of this process.
    private static let lastAnswer: Mutex<HeldKey<String>> = Mutex(HeldKey())

    private let terminal: Descriptor
    private let palette: Palette
    private let withdrawal: Descriptor?

    /// Nil if the process has no terminal.
    init?(withdrawal: Cancellation? = nil) {
        guard let terminal = try? Descriptor.open("/dev/tty", flags: O_RDWR) else { return nil }
        self.terminal = terminal
        palette = Palette(for: terminal)
        self.withdrawal = try? withdrawal?.descriptor()
    }

    func callForAttention(_ isWanted: Bool) {
        write(isWanted ? Attention.call(title: "A Tiqr code is waiting") : Attention.end)
    }

    /// Only what is typed after the question appeared counts.
    func confirm(_ approval: Approval, style: Style = .noByDefault) throws -> Bool {
        let title = palette.paint(approval.question, .strong)
        let question: DisplayText =
            switch style {
            case .noByDefault: "\(title) [y/N] "
            case .noDefault: "\(title) [y/n] "
            case .yesByDefault: "\(title) [Y/n] "
            }
        var text = [palette.describe(approval), question].filter { !$0.isEmpty }.joined(separator: "\n")
        while true {
            let answer = try answer(to: text, isOneKey: Tmux.isPopup).trimmed.asciiLowercased
            if answer.isEmpty, style == .yesByDefault { return true }
            if Self.yeses.contains(answer) { return true }
            if style == .noByDefault || Self.noes.contains(answer) { return false }
            text = "Answer y or n." + "\n" + question
        }
    }

    /// Returns the index of the chosen title.
    ///
    /// - Parameter usual: What Enter alone chooses.
    func choose(_ question: DisplayText, from titles: [DisplayText], usual: Int? = nil) throws -> Int {
        let menu = titles.enumerated().map { "  \($0 + 1)  \($1)\n" as DisplayText }.joined(separator: "")
        let answer = try answer(to: "\(menu)\(palette.paint(question, .strong)) [1-\(titles.count)] ")
        if let usual, answer.trimmed.isEmpty { return usual }
        guard let number = Int(digits: answer.bytes.trimmed), titles.indices.contains(number - 1) else {
            throw ConsentError.nothingChosen
        }
        return number - 1
    }

    /// What was typed before the question, or pasted after the answer's first line, is dropped.
    func line(_ question: DisplayText) throws -> String {
        defer { tcflush(terminal.number, TCIFLUSH) }
        return try read(question, echoes: true, keepsTypeAhead: false).read { String(lossy: $0) }
    }

    /// A line, and the lines that came with it: a link may have been folded.
    func pasted(_ question: DisplayText) throws -> String {
        try RawMode.during(on: terminal, keepsTypeAhead: true) {
            write(question)
            defer { write("\n") }
            var text = try SecretBytes.collecting(capacity: Self.lineLimit) { $0[..<(try edit($0, echoes: true))] }.read
            { Bytes($0) }
            text.append(UInt8(ascii: "\n"))
            while text.count < Self.lineLimit, terminal.waitUntilReadable(milliseconds: 30),
                let more = try? terminal.read(upTo: 4096), !more.isEmpty
            {
                text += more
            }
            return String(lossy: text)
        }
    }

    /// A line that `race` may supply first. It returns nil once the terminal has input.
    func line(or race: (Descriptor) throws -> String?) throws -> String {
        // Raw from the start, or a long paste would be cut before it is read.
        try RawMode.during(on: terminal, keepsTypeAhead: true) {
            if let won = try race(terminal) { return won }
            let typed = try SecretBytes.collecting(capacity: Self.lineLimit) { $0[..<(try edit($0, echoes: true))] }
            return typed.read { String(lossy: $0) }
        }
    }

    func secret(_ question: DisplayText) throws -> SecretBytes {
        try read(question, echoes: false, keepsTypeAhead: true, skipping: isRepeatedAnswer)
    }

    /// Asks twice, since a typo in a new passphrase or PIN locks a person out.
    func newSecret(_ name: DisplayText, for request: SecretRequest) throws -> SecretBytes {
        var triesLeft = Self.triesForNewSecret
        while true {
            do {
                let first = try secret("New \(name): ")
                try request.check(new: first)
                if try secret("Repeat the \(name): ").matches(first) { return first }
                throw Failure(.usage, "the two entries differ", hint: "run it again, and type the same \(name) twice")
            } catch let error as any CodedError where error.code == .usage {
                if !request.mayFollowSpentLink { triesLeft -= 1 }
                guard triesLeft > 0 else { throw error }
                say(Explanation(error).message.asSentence + " " + "Try again.")
            }
        }
    }

    /// False if Enter is pressed first.
    func wait(until condition: () throws -> Bool) throws -> Bool {
        try awaitRelease()
        return try RawMode.during(on: terminal, keepsTypeAhead: false) {
            while try !condition() {
                guard terminal.waitUntilReadable(milliseconds: 300) else { continue }
                guard let typed = try? terminal.read(upTo: 4096), !typed.isEmpty else { throw Cancelled() }
                if typed.contains(where: { $0.is("\r") || $0.is("\n") }) { return false }
            }
            return true
        }
    }

    func say(_ text: DisplayText) { write("\(palette.flowed(text))\n") }

    private static func spellings(of words: [DisplayText]) -> [String] {
        words.flatMap { [$0.description, $0.english.description] }
    }

    /// Keys that come together are pasted or meant for something else, and count as they are.
    private func key(_ question: DisplayText) throws -> String {
        try RawMode.during(on: terminal, keepsTypeAhead: false) {
            write(question)
            try awaitKey()
            guard let typed = try? terminal.read(upTo: 4096), !typed.isEmpty else { throw Cancelled() }
            write("\(String(lossy: typed.trimmed))" + "\n")
            return String(lossy: typed)
        }
    }

    func answer(to question: DisplayText, isOneKey: Bool = false) throws -> String {
        try awaitRelease()
        let answer = try isOneKey ? key(question) : line(question)
        Self.lastAnswer.withLock { $0.press(answer) }
        return answer
    }

    /// Drops what is typed until the last answer's keys can no longer be repeating.
    private func awaitRelease() throws {
        let answer = Self.lastAnswer.withLock { $0 }
        guard answer.hasAnswered else { return }
        try RawMode.during(on: terminal, keepsTypeAhead: true) {
            // Nobody listened while the last answer was acted on, so its keys may be down however long ago it was.
            var silence = max(answer.millisecondsLeft, HeldKey<String>.repeatMilliseconds)
            while terminal.waitUntilReadable(milliseconds: silence) {
                guard (try? terminal.read(upTo: 4096))?.isEmpty == false else { throw Cancelled() }
                silence = HeldKey<String>.silenceMilliseconds
            }
        }
    }

    /// As a PIN, an answer that was given twice would cost an attempt.
    private func isRepeatedAnswer(_ line: Slice<UnsafeMutableRawBufferPointer>) -> Bool {
        let isAnswer = Self.yeses.contains { line.elementsEqual($0.utf8) { $0.asciiLowercased == $1 } }
        return isAnswer && Self.lastAnswer.withLock { $0.repeats(String(lossy: line)) }
    }

    private func write(_ text: DisplayText) { try? terminal.write(text.description.bytes) }

    /// Reads in raw mode, because the terminal's own line editing cuts a line at 4,095 bytes.
    private func read(
        _ question: DisplayText, echoes: Bool, keepsTypeAhead: Bool,
        skipping isSkipped: (Slice<UnsafeMutableRawBufferPointer>) -> Bool = { _ in false }
    ) throws -> SecretBytes {
        try RawMode.during(on: terminal, keepsTypeAhead: keepsTypeAhead) {
            write(question)
            defer { write("\n") }
            return try SecretBytes.collecting(capacity: Self.lineLimit) { room in
                while true {
                    let line = room[..<(try edit(room, echoes: echoes))]
                    if !isSkipped(line) { return line }
                }
            }
        }
    }

    /// Returns the length of the line.
    private func edit(_ room: UnsafeMutableRawBufferPointer, echoes: Bool) throws -> Int {
        var count = 0
        func eraseLast() {
            let end = count
            while count > 0 {
                count -= 1
                if room[count] & 0xc0 != 0x80 { break }
            }
            guard echoes else { return }
            let columns = DisplayText(untrusted: String(lossy: room[count..<end])).width
            write(DisplayText(trusted: String(repeating: "\u{8} \u{8}", count: columns)))
        }
        while count < room.count {
            // The rest of a half-typed secret would go to the next prompt.
            if echoes || count == 0 { try awaitKey() }
            guard (try? terminal.read(into: .init(rebasing: room[count...count]))) == 1 else { throw Cancelled() }
            switch room[count] {
            case 0x0a, 0x0d: return count
            case 0x04: if count == 0 { throw Cancelled() }
            case 0x08, 0x7f: eraseLast()
            case 0x15: while count > 0 { eraseLast() }
            case 0x1b: skipEscapeSequence()
            case 0x09, 0x20...:
                if echoes { try? terminal.write(UnsafeRawBufferPointer(rebasing: room[count...count])) }
                count += 1
            default: break
            }
        }
        throw Failure(.tooLarge, "the line is too long", hint: "save it in a file, and name that")
    }

    private func awaitKey() throws {
        guard let withdrawal else { return }
        var ready: [Descriptor] = []
        while ready.isEmpty { ready = Descriptor.readable(among: [withdrawal, terminal], milliseconds: nil) }
        guard ready.first === withdrawal else { return }
        // An answer that is on its way was meant for this question, and must not reach the next.
        Self.lastAnswer.withLock { $0.press("y") }
        throw ConsentError.replaced
    }

    /// Arrow keys and the like are no part of an answer.
    private func skipEscapeSequence() {
        var isFirst = true
        while terminal.waitUntilReadable(milliseconds: 20), let byte = try? terminal.read(upTo: 1).first {
            guard isFirst ? byte.is("[") || byte.is("O") : byte < 0x40 else { return }
            isFirst = false
        }
    }
}
