import Encodings

/// A link at the end of a line, with the starts of the lines after it. It joins those that belong to the link.
///
/// `LineBreak` judges each break. A wrong guess would spend an attempt or a one-time link, so a doubt is an error.
struct FoldedLink {
    /// Quoted-printable lines have this many characters, the last of which is `=`.
    private static let quotedPrintableWidth: Int = 76

    let pieces: [LinkPiece]
    /// Whether a bracket or quote opens before the first piece and closes after the last.
    let isEnclosed: Bool

    /// The link and the number of pieces that it takes. Nil if it is no Tiqr link.
    func resolve() -> (finding: LinkFinder.Finding, pieces: Int)? {
        let first = reading(through: 0)
        guard first.isMeantForTiqr || (pieces.count > 1 && mayBecomeLink) else { return nil }
        let readings = [first] + pieces.indices.dropFirst().map(reading)
        guard readings.contains(where: \.isMeantForTiqr) else { return nil }
        var last = 0
        joining: while last + 1 < pieces.count {
            if !readings[last].looksComplete, endsInSoftBreak(last) { return (.failure(.quotedPrintable), last + 1) }
            switch LineBreak(after: last, in: self, readings: readings).verdict {
            case .join: last += 1
            case .stop: break joining
            case .doubt: return (.failure(.mayBeFolded(start: readings[last].code?.text ?? "")), last + 1)
            }
        }
        return finding(readings[last], endingIn: pieces[last]).map { ($0, last + 1) }
    }

    private func finding(_ reading: LinkReading, endingIn piece: LinkPiece) -> LinkFinder.Finding? {
        guard let code = reading.code else { return reading.error.map { .failure($0) } }
        if hasEscapedEquals(code.text.bytes) { return .failure(.quotedPrintable) }
        if piece.endsInEllipsis, !reading.looksComplete { return .failure(.shortened) }
        return .success(code)
    }

    /// A web address without a query is no Tiqr link. This quick test keeps a text full of other links cheap.
    private var mayBecomeLink: Bool {
        let whole = Bytes(pieces.map(\.text).joined())
        return !whole.starts(with: "http".utf8) || whole.contains { $0.is("=") }
    }

    private func reading(through last: Int) -> LinkReading {
        var text = Bytes(pieces[...last].map(\.text).joined())
        // A key may end in `_` or `~`, so these are dropped only where they close emphasis, as in `_LINK_`.
        let before = pieces[0].lineBefore
        let isOpened = { (mark: UInt8) in
            before.first == mark || before.last == mark
                || zip(before, before.dropFirst()).contains { $0.isSpace && $1 == mark }
        }
        let marks = "_~".utf8.filter(isOpened)
        while let last = text.last, last.isPunctuation || marks.contains(last) { text.removeLast() }
        return LinkReading(text)
    }

    /// Raw mail source ends a line that goes on with `=`, as in `?key=3D3f9c=`. In `?key=` the sign is the link's own.
    private func endsInSoftBreak(_ index: Int) -> Bool {
        guard pieces[index].text.last?.is("=") == true else { return false }
        let start = pieces[...index].map(\.text).joined().dropLast()
        let followsFieldName = start.reversed().prefix { !$0.is("=") }.contains { $0.is("?") || $0.is("&") }
        return !followsFieldName || pieces[index].lineWidth == Self.quotedPrintableWidth
    }

    /// Raw mail source writes every `=` as `=3D`. A key in capitals may start with those digits too.
    private func hasEscapedEquals(_ link: Bytes) -> Bool {
        let values = link.pieces("=").dropFirst()
        guard !values.isEmpty, values.allSatisfy({ $0.starts(with: "3D".utf8) }) else { return false }
        let isKeyInCapitals = values.count == 1 && LinkReading(link).looksComplete
        return !isKeyInCapitals
    }
}
