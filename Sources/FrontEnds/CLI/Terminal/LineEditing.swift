import Consent
import Cryptography
import Encodings
import POSIX
import SafeText

/// Reading one line from the terminal, with the few editing keys that a prompt needs.
extension Prompt {
    /// Reads in raw mode, because the terminal's own line editing cuts a line at 4,095 bytes.
    func read(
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
    func edit(_ room: UnsafeMutableRawBufferPointer, echoes: Bool) throws -> Int {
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

    func awaitKey() throws {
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
