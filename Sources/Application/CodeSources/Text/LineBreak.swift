import Encodings

/// Judges whether a link goes on after a line break. The rule depends on what the link ends in so far.
///
/// In the examples, ⏎ is the break.
struct LineBreak {
    enum Verdict {
        case join
        case stop
        /// Nothing shows which is right, so the link is refused.
        case doubt
    }

    private static let usualChallengeLength: Int = 10
    /// The lengths of hex keys are multiples of this.
    private static let keyWordDigits: Int = 8
    /// A number for a person to type, such as a PIN, has at least this many.
    private static let leastCodeDigits: Int = 4

    private let link: FoldedLink
    private let index: Int
    /// The link up to the break.
    private let soFar: LinkReading
    /// The link with one more piece, with two more, and so on.
    private let longer: ArraySlice<LinkReading>

    /// - Parameter readings: For each piece, the link up to its end.
    init(after index: Int, in link: FoldedLink, readings: [LinkReading]) {
        self.link = link
        self.index = index
        soFar = readings[index]
        longer = readings[(index + 1)...]
    }

    var verdict: Verdict {
        if splitsJSONEscape { return .doubt }
        guard next.gap == .lineEnd else { return acrossGap }
        if mayHaveMuttMarker { return .doubt }
        return switch soFar.shape {
        case .unusable: afterUnusableStart
        case .endingInChallenge: afterChallenge
        case .versioned where soFar.looksComplete: afterVersion
        case .labelled, .versioned: afterLabel
        case .webLogin where soFar.looksComplete: afterWebLoginVersion
        case .enrollment where soFar.looksComplete: afterUsualKey
        case .enrollment, .webLogin: completesLater ? .join : afterUnknownValue
        }
    }

    // MARK: Evidence

    private var previous: LinkPiece { link.pieces[index] }
    private var next: LinkPiece { link.pieces[index + 1] }
    private var completesLater: Bool { longer.contains { $0.looksComplete && $0.isWellFormed } }
    private var isAtFoldWidth: Bool { previous.lineHasUsualWidth || hasNeighbourOfSameWidth }

    /// Two full lines of one width show a fold, whatever that width is.
    private var hasNeighbourOfSameWidth: Bool {
        [index - 1, index + 1].filter(link.pieces.indices.contains).contains {
            link.pieces[$0].endsLine && link.pieces[$0].lineWidth == previous.lineWidth
        }
    }

    /// In `a=1\u00⏎26key=…`, the break has kept `PlainText` from undoing the escape.
    private var splitsJSONEscape: Bool {
        previous.text.suffix(5).contains { $0.is("\\") } && (!soFar.looksComplete || soFar.shape == .enrollment)
    }

    /// In `key=3f9c⏎+0a7b`, the plus may be the link's own, or mutt's mark on a folded line.
    private var mayHaveMuttMarker: Bool { next.starts(with: "+") && !soFar.looksComplete && isAtFoldWidth }

    // MARK: Rules

    /// `tiqrauth://ann@id⏎p/SESSION/CHALLENGE` is joined, because only that makes it a link.
    private var afterUnusableStart: Verdict { longer.contains(where: \.isWellFormed) ? .join : .stop }

    /// `…/747d5⏎58f3d` and `…/747d558f3d⏎/sp/2` are joined. `…/747d558f3d⏎123456` is not.
    private var afterChallenge: Verdict {
        if next.starts(with: "/") || previous.text.last?.is("/") == true {
            return next.look != .prose || completesLater || isAtFoldWidth ? .join : .stop
        }
        let length = soFar.login?.challenge.utf8.count ?? 0
        let mayBeCut = length < Self.usualChallengeLength || isAtFoldWidth
        guard mayBeCut, longer.first?.isWellFormed == true else { return .stop }
        let goesOnInHex = next.text.prefix { !$0.is("/") }.allSatisfy(\.isHexDigit)
        return goesOnInHex || longer.contains { $0.shape != .endingInChallenge } ? .join : .stop
    }

    /// `…/sp.exam⏎ple.org/2` is joined. A label is only shown, so a doubt about it is no reason to refuse.
    private var afterLabel: Verdict {
        let looksFolded = isAtFoldWidth && next.look != .digits && next.look != .prose
        return completesLater || link.isEnclosed || looksFolded ? .join : .stop
    }

    /// Only a return address can follow a login's version: `…/sp/2⏎?https://sp/back`.
    private var afterVersion: Verdict {
        let isInAddress = link.pieces[...index].contains { $0.text.contains { $0.is("?") } }
        return (isInAddress || next.starts(with: "?")) && next.look == .partOfLink ? .join : .stop
    }

    /// Only another field can follow: `…&v=2⏎&x=1`.
    private var afterWebLoginVersion: Verdict { next.starts(with: "&") ? .join : .stop }

    /// `key=HEX32⏎Thanks` ends at the break. `key=HEX32⏎HEX32` may be one key of 64 digits, and is joined only if
    /// brackets or the width of the line say so.
    private var afterUsualKey: Verdict {
        if next.starts(with: "&") || next.starts(with: "%26") { return .join }
        guard completesLater || (next.startsInHex && next.look == .partOfLink) else { return .stop }
        return link.isEnclosed || (completesLater && isAtFoldWidth) ? .join : .doubt
    }

    /// The last value has no known length, so only the layout can tell. `<…key=Zm9v⏎YmF6>` is joined, and without the
    /// brackets it is refused. `…key=Zm9v⏎Thanks` ends at the break, unless the line has a usual width.
    private var afterUnknownValue: Verdict {
        let look = next.look
        if link.isEnclosed, look != .prose || isAtFoldWidth || next.text.count < 3 { return .join }
        if look == .partOfLink { return hasNeighbourOfSameWidth || next.starts(with: "&") ? .join : .doubt }
        if previous.text.last.map("=&?/%-_".utf8.contains) == true { return .doubt }
        if endsInHexKey, !next.startsInHex { return .stop }
        if look == .digits, digitsMayEndKey { return .doubt }
        return isAtFoldWidth || look == .loneWord || link.isEnclosed ? .doubt : .stop
    }

    private var endsInHexKey: Bool {
        soFar.lastValue.count >= Self.keyWordDigits && soFar.lastValue.allSatisfy(\.isHexDigit)
    }

    /// In `key=HEX34⏎123456` the digits make a round 40. In `key=…⏎12` they are too few for a code to type.
    private var digitsMayEndKey: Bool {
        let length = soFar.lastValue.count
        let digits = next.text.prefix(while: \.isDigit).count
        let roundOffKey =
            endsInHexKey && length > 2 * Self.keyWordDigits && !length.isMultiple(of: Self.keyWordDigits)
            && (length + digits).isMultiple(of: Self.keyWordDigits)
        return roundOffKey || (digits < Self.leastCodeDigits && digits == next.text.count)
    }

    /// A space, a blank line or a log's prefix is a fold only if joining completes the link: `key=HEX20⏎app: HEX12`.
    private var acrossGap: Verdict {
        guard !soFar.looksComplete else { return .stop }
        if soFar.shape == .enrollment {
            if completesLater { return .join }
            let goesOnInHex = next.text.prefix(while: \.isHexDigit).count >= Self.keyWordDigits
            return goesOnInHex && next.look == .partOfLink && previous.hasUsualWidth ? .doubt : .stop
        }
        // A service's name or a label may hold a space of its own, as in `ann@eduID local/…`.
        let isInKey = soFar.shape != .labelled && previous.text.suffix(4).allSatisfy(\.isHexDigit)
        let isOwnSpace = next.gap == .space && !isInKey && !link.pieces[0].starts(with: "http")
        return completesLater && previous.hasUsualWidth && !isOwnSpace ? .join : .stop
    }
}
