import Encodings

/// A link at the end of a line, with the starts of the lines after it. It decides which of those belong to it.
///
/// A wrong guess would spend an attempt or a one-time link, so where nothing settles it the result is an error.
struct FoldedLink {
    /// What parts a piece from the one before it.
    enum Gap {
        case lineEnd
        /// Pasting or logging can turn a fold into any of these, but they are seldom one.
        case space, blankLine, repeatedPrefix
    }

    /// What could be part of a link on one line.
    struct Piece {
        let text: ArraySlice<UInt8>
        let lineBefore: ArraySlice<UInt8>
        let endsLine: Bool
        /// Whether an ellipsis ends it.
        let isShortened: Bool
        var gap: Gap = .lineEnd

        var end: Int { text.endIndex }
        var hasUsualWidth: Bool { [lineWidth, text.count].contains(where: usualWidths.contains) }
        fileprivate var lineWidth: Int { lineBefore.count + text.count }
    }

    private enum Verdict {
        case join
        case stop
        case doubt
    }

    /// What the start of a line looks like.
    private enum Look {
        case partOfLink
        case digits
        /// One word in lower case, with nothing after it.
        case loneWord
        case prose
    }

    static let widestLine: Int = 400
    /// Where mail programs and terminals usually fold.
    private static let usualWidths: Set<Int> = [60, 64, 70, 72, 75, 76, 78, 79, 80, 100, 120, 132]
    private static let usualChallengeLength: Int = 10
    /// Quoted-printable lines have this many characters, the last of which is `=`.
    private static let quotedPrintableWidth: Int = 76

    private let pieces: [Piece]
    /// Whether the last piece ends in the bracket or quote that the first one's opens.
    private let isEnclosed: Bool

    init(_ pieces: [Piece], isEnclosed: Bool) {
        self.pieces = pieces
        self.isEnclosed = isEnclosed
    }

    /// The link and the number of pieces that it takes. Nil if it is no Tiqr link.
    func resolve() -> (finding: LinkFinder.Finding, pieces: Int)? {
        let first = reading(of: 1)
        let isMeant = { (reading: LinkReading) in reading.code != nil || reading.error != nil }
        guard isMeant(first) || (pieces.count > 1 && mayBecomeLink) else { return nil }
        let readings = [first] + pieces.indices.dropFirst().map { reading(of: $0 + 1) }
        guard readings.contains(where: isMeant) else { return nil }
        var index = 0
        while index + 1 < pieces.count {
            guard readings[index].isSettled || !endsInSoftBreak(index) else {
                return (.failure(.quotedPrintable), index + 1)
            }
            let verdict = verdict(after: index, readings)
            if verdict == .doubt { return (.failure(.mayBeFolded(start: readings[index].code?.text ?? "")), index + 1) }
            if verdict == .stop { break }
            index += 1
        }
        let chosen = readings[index]
        guard let code = chosen.code else { return chosen.error.map { (.failure($0), index + 1) } }
        if hasEscapedEquals(code.text.bytes) { return (.failure(.quotedPrintable), index + 1) }
        if pieces[index].isShortened, !chosen.isSettled { return (.failure(.shortened), index + 1) }
        return (.success(code), index + 1)
    }

    /// A quick test, so that a text full of other links costs little.
    private var mayBecomeLink: Bool {
        let whole = Bytes(pieces.map(\.text).joined())
        return !whole.starts(with: "http".utf8) || whole.contains { $0.is("=") }
    }

    private func reading(of count: Int) -> LinkReading {
        var text = Bytes(pieces.prefix(count).map(\.text).joined())
        // Markdown and chat markup end emphasis with a character that a key may also hold.
        let before = pieces[0].lineBefore
        let isOpened = { (mark: UInt8) in
            before.first == mark || before.last == mark
                || zip(before, before.dropFirst()).contains { $0.isSpace && $1 == mark }
        }
        let marks = "_~".utf8.filter(isOpened)
        while let last = text.last, last.isPunctuation || marks.contains(last) { text.removeLast() }
        return LinkReading(text)
    }

    private func verdict(after index: Int, _ readings: [LinkReading]) -> Verdict {
        let current = readings[index]
        let later = readings[(index + 1)...]
        let next = pieces[index + 1]
        // A fold inside one of JSON's escapes has kept that from being undone.
        if pieces[index].text.suffix(5).contains(where: { $0.is("\\") }),
            !current.isSettled || current.shape == .enrollment
        {
            return .doubt
        }
        let settlesLater = later.contains { $0.isSettled && $0.isWellFormed }
        guard next.gap == .lineEnd else { return verdict(acrossGapAfter: index, current, settlesLater: settlesLater) }
        // mutt marks a line that goes on with a plus, which a link may hold too.
        if next.text.first?.is("+") == true, !current.isSettled, isAtFoldWidth(index) { return .doubt }
        switch current.shape {
        case .unusable:
            return later.contains(where: \.isWellFormed) ? .join : .stop
        case .versioned where current.isSettled:
            // Only a return address can follow the version.
            let hasAddress = pieces[...index].contains { $0.text.contains { $0.is("?") } }
            return (hasAddress || next.text.first?.is("?") == true) && look(of: next) == .partOfLink ? .join : .stop
        case .webLogin where current.isSettled:
            return next.text.first?.is("&") == true ? .join : .stop
        case .endingInChallenge:
            let length = current.login?.challenge.utf8.count ?? 0
            let goesOn = next.text.first?.is("/") == true || pieces[index].text.last?.is("/") == true
            if goesOn { return look(of: next) == .prose && !settlesLater && !isAtFoldWidth(index) ? .stop : .join }
            let isWhole = length >= Self.usualChallengeLength && !isAtFoldWidth(index)
            guard !isWhole, readings[index + 1].isWellFormed else { return .stop }
            return next.text.prefix { !$0.is("/") }.allSatisfy(\.isHexDigit)
                || later.contains { $0.shape != .endingInChallenge } ? .join : .stop
        case .labelled, .versioned:
            // A label is only shown, so a doubt about it is no reason to refuse.
            return settlesLater || isEnclosed
                || (isAtFoldWidth(index) && look(of: next) != .digits && look(of: next) != .prose) ? .join : .stop
        case .enrollment where current.isSettled:
            if next.text.first?.is("&") == true || next.text.starts(with: "%26".utf8) { return .join }
            let mayBeKey =
                next.text.prefix { $0.isLetter || $0.isDigit }.allSatisfy(\.isHexDigit)
                && look(of: next) == .partOfLink
            guard settlesLater || mayBeKey else { return .stop }
            return isEnclosed || (settlesLater && isAtFoldWidth(index)) ? .join : .doubt
        case .enrollment, .webLogin:
            return settlesLater ? .join : verdict(afterOpenEnd: index, lastValue: current.lastValue)
        }
    }

    private func verdict(acrossGapAfter index: Int, _ current: LinkReading, settlesLater: Bool) -> Verdict {
        let (last, next) = (pieces[index], pieces[index + 1])
        guard !current.isSettled else { return .stop }
        guard current.shape != .enrollment else {
            let goesOnInHex = next.text.prefix(while: \.isHexDigit).count >= 8 && look(of: next) == .partOfLink
            return settlesLater ? .join : goesOnInHex && last.hasUsualWidth ? .doubt : .stop
        }
        // A service's name or a label may hold a space of its own.
        let isInKey = current.shape != .labelled && last.text.suffix(4).allSatisfy(\.isHexDigit)
        let isOwnSpace = next.gap == .space && !isInKey && !pieces[0].text.starts(with: "http".utf8)
        return settlesLater && last.hasUsualWidth && !isOwnSpace ? .join : .stop
    }

    /// For a link whose shape says nothing.
    private func verdict(afterOpenEnd index: Int, lastValue: ArraySlice<UInt8>) -> Verdict {
        let next = pieces[index + 1]
        let look = look(of: next)
        if isEnclosed, look != .prose || isAtFoldWidth(index) || next.text.count < 3 { return .join }
        if look == .partOfLink { return hasEqualNeighbour(index) || next.text.first?.is("&") == true ? .join : .doubt }
        if pieces[index].text.last.map("=&?/%-_".utf8.contains) == true { return .doubt }
        let isHexKey = lastValue.count >= 8 && lastValue.allSatisfy(\.isHexDigit)
        let isHex = next.text.prefix { $0.isLetter || $0.isDigit }.allSatisfy(\.isHexDigit)
        if isHexKey, !isHex { return .stop }
        if look == .digits {
            // Keys come in whole words of four bytes, and a code to type has at least four digits.
            let digits = next.text.prefix(while: \.isDigit).count
            let completesKey =
                isHexKey && !lastValue.count.isMultiple(of: 8) && (lastValue.count + digits).isMultiple(of: 8)
            if (completesKey && lastValue.count > 16) || (digits < 4 && digits == next.text.count) { return .doubt }
        }
        return isAtFoldWidth(index) || look == .loneWord || (isEnclosed && look == .prose) ? .doubt : .stop
    }

    private func look(of piece: Piece) -> Look {
        var word = piece.text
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
        return piece.endsLine && word.first == word.first?.asciiLowercased ? .loneWord : .prose
    }

    private func isAtFoldWidth(_ index: Int) -> Bool {
        Self.usualWidths.contains(pieces[index].lineWidth) || hasEqualNeighbour(index)
    }

    /// Two full lines of one width are no accident.
    private func hasEqualNeighbour(_ index: Int) -> Bool {
        [index - 1, index + 1].contains {
            pieces.indices.contains($0) && pieces[$0].endsLine && pieces[$0].lineWidth == pieces[index].lineWidth
        }
    }

    /// Raw mail source ends a line that goes on with `=`.
    private func endsInSoftBreak(_ index: Int) -> Bool {
        guard pieces[index].text.last?.is("=") == true else { return false }
        let start = pieces[...index].map(\.text).joined().dropLast()
        let isFieldsOwn = start.reversed().prefix { !$0.is("=") }.contains { $0.is("?") || $0.is("&") }
        return !isFieldsOwn || pieces[index].lineWidth == Self.quotedPrintableWidth
    }

    /// Raw mail source writes every `=` as `=3D`. A key in capitals may start with those digits too.
    private func hasEscapedEquals(_ link: Bytes) -> Bool {
        let values = link.pieces("=").dropFirst()
        guard !values.isEmpty, values.allSatisfy({ $0.starts(with: "3D".utf8) }) else { return false }
        let isKeyInCapitals = values.count == 1 && LinkReading(link).isSettled
        return !isKeyInCapitals
    }
}
