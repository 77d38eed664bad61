import Encodings

/// What could be part of a link on one line.
struct LinkPiece {
    /// What stands between a piece and the one before it.
    enum Gap {
        case lineEnd
        /// Pasting or logging can turn a fold into any of these, but most of them are no fold.
        case space, blankLine, repeatedPrefix
    }

    enum Look {
        /// `3f9c0a`, `sp/2` or `xYz`
        case partOfLink
        /// `123456` or `2026-01-02`
        case digits
        /// `cafe`, with nothing after it on its line
        case loneWord
        /// `Thanks` or `ann@box:~$`
        case prose
    }

    static let widestLine: Int = 400
    /// Where mail programs and terminals usually fold.
    private static let usualWidths: Set<Int> = [60, 64, 70, 72, 75, 76, 78, 79, 80, 100, 120, 132]

    let text: ArraySlice<UInt8>
    /// What stands before it on its line.
    let lineBefore: ArraySlice<UInt8>
    let endsLine: Bool
    let endsInEllipsis: Bool
    var gap: Gap = .lineEnd

    var end: Int { text.endIndex }
    var lineWidth: Int { lineBefore.count + text.count }
    var lineHasUsualWidth: Bool { Self.usualWidths.contains(lineWidth) }
    /// With or without what stands before it, since a log adds its prefix after folding.
    var hasUsualWidth: Bool { lineHasUsualWidth || Self.usualWidths.contains(text.count) }

    /// Whether the letters and digits that it starts with are all hex digits.
    var startsInHex: Bool { text.prefix { $0.isLetter || $0.isDigit }.allSatisfy(\.isHexDigit) }

    func starts(with start: String) -> Bool { text.starts(with: start.utf8) }

    var look: Look {
        var word = text
        while let last = word.last, ".,;:!?*'".utf8.contains(last) { word.removeLast() }
        let isPrompt = word.last.map("$#".utf8.contains) == true
        if isPrompt || word.isEmpty { return .prose }
        if word.allSatisfy({ $0.isDigit || "-:/.".utf8.contains($0) }) {
            return word.contains(where: \.isDigit) ? .digits : .prose
        }
        let hasInnerCapital =
            word.dropFirst().contains { $0.isLetter && $0 != $0.asciiLowercased }
            && word.contains { $0.isLetter && $0 == $0.asciiLowercased }
        if hasInnerCapital || word.contains(where: { $0.isDigit || "/=&?%".utf8.contains($0) }) { return .partOfLink }
        return endsLine && word.first == word.first?.asciiLowercased ? .loneWord : .prose
    }
}
