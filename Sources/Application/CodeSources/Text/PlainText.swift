import Encodings
import PictureFormats

/// Text without what pages, JSON, Markdown, shells and terminals put into it, so that one finder serves them all.
struct PlainText {
    /// Borders, odd spaces and line ends, and the invisible characters that mail programs put into a link to wrap it.
    private static let replacements: [(from: Bytes, to: Bytes)] = [
        ("<span></span>", ""), ("\u{2503}", " "), ("\u{2551}", " "),
        ("\u{a0}", " "), ("\u{202f}", " "), ("\u{2502}", " "), ("\u{ad}", ""), ("\u{200b}", ""), ("\u{200c}", ""),
        ("\u{200d}", ""), ("\u{200e}", ""), ("\u{200f}", ""), ("\u{2060}", ""), ("\u{feff}", ""),
        ("\r\r\n", "\n"), ("\r\n", "\n"), ("\r", "\n"), ("\u{2028}", "\n"),
    ].map { ($0.0.bytes, $0.1.bytes) }

    /// HTML's names for what a link may hold, hide or end at.
    private static let namedCharacters: [String: String] = [
        "amp": "&", "quot": "\"", "apos": "'", "lt": "<", "gt": ">", "equals": "=", "quest": "?", "colon": ":",
        "sol": "/", "commat": "@", "percnt": "%", "period": ".", "plus": "+", "lowbar": "_", "hellip": "…",
        "ldquo": "“", "rdquo": "”", "lsquo": "‘", "rsquo": "’", "laquo": "«", "raquo": "»", "ndash": "–", "mdash": "—",
        "nbsp": " ", "ensp": " ", "emsp": " ", "thinsp": " ", "shy": "", "zwj": "", "zwnj": "", "lrm": "", "rlm": "",
        "ZeroWidthSpace": "",
    ]
    private static let breakingTags: [String: Bytes] = ["wbr": [], "br": "\n".bytes]

    /// The replacements, indexed by their first byte for speed.
    private static let replacementsStarting: [[(from: Bytes, to: Bytes)]] = (UInt8.min...UInt8.max).map { first in
        replacements.filter { $0.from.first == first }
    }

    /// For each byte value, whether something to undo may start with it.
    private static let isSpecial: [Bool] = (UInt8.min...UInt8.max).map {
        !replacementsStarting[Int($0)].isEmpty || "&\\\"\n".utf8.contains($0)
    }

    private(set) var bytes: Bytes = []
    private var rest: ArraySlice<UInt8>
    /// Whether the line has had a double quote. Elsewhere `\n` may be part of a name such as `corp\nancy`.
    private var mayBeInString: Bool = false

    init(_ text: Bytes) {
        rest = text.contains(0x1b) ? TerminalText.plain(text[...])[...] : text[...]
        bytes.reserveCapacity(rest.count)
        let isSpecial = Self.isSpecial
        while true {
            let ordinary = rest.prefix { !isSpecial[Int($0)] }
            bytes += ordinary
            rest = rest[ordinary.endIndex...]
            guard let byte = rest.first else { return }
            if takeReplacement(startingWith: byte) || takeCharacterReference() { continue }
            if takeBreakingTag() || takeBackslashEscape() { continue }
            if byte.is("\"") || byte.is("\n") { mayBeInString = byte.is("\"") }
            bytes.append(rest.removeFirst())
        }
    }

    private mutating func takeReplacement(startingWith byte: UInt8) -> Bool {
        guard let match = Self.replacementsStarting[Int(byte)].first(where: { rest.starts(with: $0.from) }) else {
            return false
        }
        bytes += match.to
        rest = rest.dropFirst(match.from.count)
        return true
    }

    /// `&amp;`, `&#38;` or `&#x26;`.
    private mutating func takeCharacterReference() -> Bool {
        guard rest.first?.is("&") == true, case (let name, _?) = rest.dropFirst().prefix(16).cut(at: ";") else {
            return false
        }
        if name.first?.is("#") == true {
            let isHex = name.dropFirst().first?.asciiLowercased.is("x") == true
            return take(scalar: name.dropFirst(isHex ? 2 : 1), radix: isHex ? 16 : 10, length: name.count + 2)
        }
        guard let character = Self.namedCharacters[String(lossy: name)] else { return false }
        bytes += character.utf8
        rest = rest.dropFirst(name.count + 2)
        return true
    }

    /// `<br>` or `<wbr>`, in any spelling.
    private mutating func takeBreakingTag() -> Bool {
        guard rest.first?.is("<") == true else { return false }
        let name = rest.dropFirst().prefix(4).prefix(while: \.isLetter)
        guard rest[name.endIndex...].prefix(1).allSatisfy(" />".utf8.contains),
            let replacement = Self.breakingTags[String(lossy: name.map(\.asciiLowercased))],
            let end = rest.prefix(64).firstIndex(where: { $0.is(">") })
        else { return false }
        bytes += replacement
        rest = rest[(end + 1)...]
        return true
    }

    private mutating func takeBackslashEscape() -> Bool {
        guard rest.first?.is("\\") == true, let escaped = rest.dropFirst().first else { return false }
        switch Unicode.Scalar(escaped) {
        case "u": return take(scalar: rest.dropFirst(2).prefix(4), radix: 16, length: 6)
        case "x" where rest.dropFirst(2).first.map("23".utf8.contains) == true:
            return take(scalar: rest.dropFirst(2).prefix(2), radix: 16, length: 4)
        case "\\" where ["/", "u00"].contains(where: { rest.prefix(10).drop { $0.is("\\") }.starts(with: $0.utf8) }):
            // JSON inside a JSON string has its backslashes doubled.
            rest = rest.dropFirst()
            return true
        case "n" where mayBeInString: bytes.append(UInt8(ascii: "\n"))
        case "r" where mayBeInString, "t" where mayBeInString: bytes.append(UInt8(ascii: " "))
        case "!"..."~" where !escaped.isLetter && !escaped.isDigit: bytes.append(escaped)
        default: return false
        }
        rest = rest.dropFirst(2)
        return true
    }

    private mutating func take(scalar digits: ArraySlice<UInt8>, radix: Int, length: Int) -> Bool {
        guard let scalar = UInt32(String(lossy: digits), radix: radix).flatMap(Unicode.Scalar.init) else {
            return false
        }
        let spelled = String(scalar).bytes
        bytes += Self.replacements.first { $0.from == spelled }?.to ?? spelled
        rest = rest.dropFirst(length)
        return true
    }
}
