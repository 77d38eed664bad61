import Encodings
import Product
import TiqrProtocol

/// Finds the Tiqr links in a text, without the words and punctuation around them.
///
/// It knows no format. A link starts at a scheme and runs to the first thing that cannot be part of it. Where that is
/// the end of a line, `FoldedLink` decides whether the next line goes on with it.
struct LinkFinder {
    /// A Tiqr link, or the reason why something that was meant as one cannot be used.
    typealias Finding = Result<ScannedCode, SourceError>

    enum Keeping {
        /// More than `mostLinks` are an error.
        case all
        /// Beyond `mostLinks`, the earliest are dropped.
        case theLast
    }

    static let mostLinks: Int = 1000
    /// After so many links, as in a log, only those that name Tiqr or eduID are looked at.
    private static let mostForeignLinks: Int = 20_000
    private static let mostLinesOfALink: Int = 64
    private static let longestScheme: Int = 64
    /// Nothing shorter after `://` holds a server's address, or a session key.
    private static let shortestBody: Int = 8

    private(set) var findings: [Finding] = []
    /// The number of links of any kind.
    private(set) var linksSeen: Int = 0
    private let text: Bytes
    private let isOneWord: Bool

    init(_ plain: PlainText, keeping: Keeping = .all) throws(SourceError) {
        text = plain.bytes
        isOneWord = text.drop { !$0.isSpace }.allSatisfy { $0.is("\n") } && text.first?.isLetter == true
        var position = 0
        var linksRead = 0
        while let separator = text[position...].offset(of: "://") {
            linksSeen += 1
            guard linksSeen <= Self.mostForeignLinks || mentionsTiqr(around: separator, notBefore: position) else {
                position = separator + 1
                continue
            }
            linksRead += 1
            position = max(separator + 1, readLink(around: separator, notBefore: position))
            guard linksRead <= 2 * Self.mostForeignLinks else { throw .tooManyLinks(limit: Self.mostLinks) }
            guard findings.count > Self.mostLinks else { continue }
            guard keeping == .theLast else { throw .tooManyLinks(limit: Self.mostLinks) }
            findings.removeFirst(Self.mostLinks / 2)
        }
    }

    private func mentionsTiqr(around separator: Int, notBefore limit: Int) -> Bool {
        let end = text[(separator + 1)...].prefix(LinkPiece.widestLine).prefix { !$0.isSpace && !$0.is(":") }.endIndex
        let word = text[max(limit, separator - Self.longestScheme)..<end]
        return word.offset(of: "tiqr") != nil || word.offset(of: "eduid") != nil
    }

    /// Returns where to go on searching.
    private mutating func readLink(around separator: Int, notBefore limit: Int) -> Int {
        let name = text[max(limit, separator - Self.longestScheme)..<separator].reversed().prefix(
            while: \.isSchemeCharacter)
        guard let start = text[(separator - name.count)..<separator].firstIndex(where: \.isLetter) else {
            return separator
        }
        let closer = closer(before: start)
        let first = piece(at: start, closer: closer)
        let isNamedForTiqr = LinkParser.isNamedForTiqr(scheme: String(lossy: text[start..<separator]))
        guard isNamedForTiqr || first.end - separator >= Self.shortestBody || first.endsLine else { return first.end }
        var pieces = [first]
        var length = first.text.count
        while pieces.count < Self.mostLinesOfALink, length <= Limits.linkBytes,
            let next = piece(after: pieces, closer: closer)
        {
            pieces.append(next)
            length += next.text.count
        }
        guard isNamedForTiqr || length >= Self.shortestBody else { return first.end }
        let folded = FoldedLink(
            pieces: pieces, isEnclosed: pieces.count > 1 && pieces.last.map { closes($0, with: closer) } == true)
        guard let (finding, count) = folded.resolve() else { return first.end }
        let end = pieces[count - 1].end
        let runsIntoPrompt = !isOneWord && (try? finding.get())?.runsIntoPrompt == true
        findings.append(
            runsIntoPrompt ? .failure(.runsIntoPrompt) : withRawSpaces(finding, start: start, end: end, closer: closer))
        return end
    }

    /// privacyIDEA leaves spaces in a link's label, and eduID has one in its service's name.
    private func withRawSpaces(_ finding: Finding, start: Int, end: Int, closer: UInt8?) -> Finding {
        let rest = text[end...].prefix(Limits.linkBytes).prefix {
            !$0.is("\n") && $0 != closer && !"\"<>|`".utf8.contains($0)
        }
        guard rest.first?.is(" ") == true, !rest.trimmed.isEmpty,
            rest.offset(of: "://") == nil || rest.offset(of: "?") != nil
        else { return finding }
        let written =
            text[start..<end].contains { $0.is("\n") }
            ? (try? finding.get())?.text.bytes ?? [] : Bytes(text[start..<end])
        let standsAlone =
            closer != nil
            || text[..<start].suffix(Self.longestScheme).reversed().prefix { !$0.is("\n") }.allSatisfy(\.isMargin)
        return SpacedLink(written: written, restOfLine: rest, standsAlone: standsAlone).code.map(Finding.success)
            ?? finding
    }

    /// The bracket or quote that ends the link at `start`, if one opens right before it.
    private func closer(before start: Int) -> UInt8? {
        switch text[..<start].last.map(Unicode.Scalar.init) {
        case "<": UInt8(ascii: ">")
        case "(": UInt8(ascii: ")")
        case "[": UInt8(ascii: "]")
        // A comma or semicolon right before it is the edge of a field, as in CSV.
        case "\"", "'", "`", ",", ";": text[start - 1]
        default: nil
        }
    }

    private func closes(_ piece: LinkPiece, with closer: UInt8?) -> Bool {
        guard let closer, let next = text[piece.end...].first else { return false }
        // Slack writes `<LINK|label>`.
        return next == closer || (closer.is(">") && next.is("|"))
    }

    /// The start of the next line, past its margin, if the link may go on there.
    private func piece(after pieces: [LinkPiece], closer: UInt8?) -> LinkPiece? {
        guard let last = pieces.last else { return nil }
        guard let (start, gap) = continuation(of: last, prefix: pieces[0].lineBefore) else { return nil }
        var next = piece(at: start, after: pieces, closer: closer)
        next.gap = gap
        guard !next.text.isEmpty else { return nil }
        guard let separator = next.text.offset(of: "://") else { return next }
        // Another link starts there, unless it is a login's return address or an enrolment link's own.
        let isReturnAddress =
            next.text[..<separator].contains { $0.is("?") } && !next.text[..<separator].contains { $0.is("=") }
        let afterScheme = last.text[(last.text.offset(of: "://") ?? last.text.startIndex)...]
        let followsScheme = pieces.count == 1 && afterScheme.count <= "://https:/".utf8.count
        return isReturnAddress || followsScheme ? next : nil
    }

    /// Where the next piece would start.
    ///
    /// - Parameter prefix: What stands before the link on its first line.
    private func continuation(of last: LinkPiece, prefix: ArraySlice<UInt8>) -> (Int, LinkPiece.Gap)? {
        guard last.endsLine else { return last.hasUsualWidth && text[last.end].is(" ") ? (last.end + 1, .space) : nil }
        guard let lineEnd = text[last.end...].firstIndex(where: { $0.is("\n") }) else { return nil }
        if prefix.last?.is(" ") == true, !prefix.allSatisfy(\.isMargin), text[(lineEnd + 1)...].starts(with: prefix) {
            return (lineEnd + 1 + prefix.count, .repeatedPrefix)
        }
        let start = endOfMargin(from: lineEnd + 1)
        guard last.hasUsualWidth, text[start...].first?.is("\n") == true else { return (start, .lineEnd) }
        return (endOfMargin(from: start + 1), .blankLine)
    }

    private func endOfMargin(from lineStart: Int) -> Int {
        var start = lineStart
        while start < text.count, text[start].isMargin,
            !"#*".utf8.contains(text[start]) || text[(start + 1)...].first?.is(" ") == true
        {
            start += 1
        }
        return start
    }

    /// - Parameter earlier: The pieces of the same link on the lines before.
    private func piece(at start: Int, after earlier: [LinkPiece] = [], closer: UInt8?) -> LinkPiece {
        var end = start
        func linkSoFar() -> Bytes {
            let runs = earlier.suffix(2).map(\.text) + [text[start..<end]]
            return runs.flatMap { $0.suffix(LinkEnd.reach) }
        }
        let linkEnd = LinkEnd(isWholeText: isOneWord && start == 0)
        var openBrackets = 0
        while end < text.count, text[end] != closer || openBrackets > 0, let length = lengthOfLinkCharacter(at: end) {
            if end - start <= Limits.linkBytes, linkEnd.lies(after: linkSoFar(), before: text[end...]) { break }
            if text[end].is("(") || text[end].is("[") { openBrackets += 1 }
            if text[end].is(")") || text[end].is("]") { openBrackets -= 1 }
            guard openBrackets >= 0 else { break }
            end += length
        }
        let before = text[..<start].suffix(LinkPiece.widestLine).reversed().prefix { !$0.is("\n") }
        let following = text[end...].first { !$0.is(" ") && !$0.is("\t") }
        return LinkPiece(
            text: text[start..<end], lineBefore: text[(start - before.count)..<start],
            endsLine: following?.is("\n") ?? true,
            endsInEllipsis: text[end...].starts(with: "\u{2026}".utf8)
                || text[start..<end].suffix(3).elementsEqual("...".utf8))
    }

    /// Letters of any script may stand in a link unescaped. Quotes, dashes and other signs end it.
    private func lengthOfLinkCharacter(at index: Int) -> Int? {
        let byte = text[index]
        guard byte >= 0x80 else { return byte > 0x20 && !"\"<>`|{}".utf8.contains(byte) ? 1 : nil }
        let length = min(4, (~byte).leadingZeroBitCount)
        // A label in another encoding does not stop a login.
        guard let scalar = String(utf8: text[index...].prefix(length))?.unicodeScalars.first else { return 1 }
        return scalar.properties.isAlphabetic || scalar.properties.isDiacritic ? length : nil
    }
}

extension UInt8 {
    fileprivate var isSchemeCharacter: Bool { isLetter || isDigit || self.is("+") || self.is("-") || self.is(".") }

    /// What stands before quoted, listed or indented text.
    fileprivate var isMargin: Bool { " \t>#*".utf8.contains(self) }
}

extension ScannedCode {
    /// The usable links that are written out in a text. Nothing else is looked at.
    package static func written(in text: Bytes) throws -> [ScannedCode] {
        try LinkFinder(PlainText(text)).findings.compactMap { try? $0.get() }
    }
}
