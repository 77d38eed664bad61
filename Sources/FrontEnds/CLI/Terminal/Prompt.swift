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

    static let lineLimit: Int = 256 << 10

    /// The English ones count in every language.
    private static let yeses: [String] = spellings(of: ["y", "yes"])
    private static let noes: [String] = spellings(of: ["n", "no"])
    private static let triesForNewSecret: Int = 3

    /// The last answer that was given, by any prompt of this process.
    static let lastAnswer: Mutex<HeldKey<String>> = Mutex(HeldKey())

    let terminal: Descriptor
    private let palette: Palette
    let withdrawal: Descriptor?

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

    func write(_ text: DisplayText) { try? terminal.write(text.description.bytes) }
}
