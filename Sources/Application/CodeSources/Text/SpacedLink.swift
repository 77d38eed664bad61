import Encodings

/// A login link that may go on past a space.
struct SpacedLink {
    /// A service's name or a label has no more words than this.
    private static let mostWords: Int = 12

    /// The link up to its first space.
    let written: Bytes
    let restOfLine: ArraySlice<UInt8>
    /// Whether it has its line or its quotes to itself. In a sentence, nothing tells a label's words from the rest.
    let standsAlone: Bool

    /// The link with the words that belong to it. Nil if it ends at the space.
    var code: ScannedCode? {
        let bare = LinkReading(written)
        guard !bare.looksComplete, bare.shape != .enrollment, bare.shape != .webLogin else { return nil }
        let wordEnds = restOfLine.pieces(" ").filter { !$0.isEmpty }.prefix(Self.mostWords).map(\.endIndex)
        let longer = wordEnds.map { LinkReading(written + restOfLine[..<$0]) }
        if let whole = longer.first(where: { $0.looksComplete && $0.isWellFormed }) { return whole.code }
        // A link with `%20` in it has no raw spaces: a server that escapes one space escapes them all.
        let usable = bare.code == nil ? longer.first(where: \.isWellFormed) : bare
        guard let usable, usable.shape == .labelled, standsAlone, usable.code?.text.containsBytes("%20") == false else {
            return bare.code == nil ? usable?.code : nil
        }
        return try? ScannedCode(link: String(lossy: (written + restOfLine).trimmed))
    }
}
