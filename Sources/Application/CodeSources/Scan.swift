import Encodings
import TiqrProtocol

/// The codes in a source, in reading order.
package struct Scan: Sendable {
    package private(set) var codes: [ScannedCode] = []
    /// Whether the search of a picture ran out of time, so that it may hold more.
    package private(set) var stoppedEarly: Bool = false

    init() {}

    init(only code: ScannedCode) { codes = [code] }

    init(codes: [ScannedCode], stoppedEarly: Bool = false) {
        var seen = Set<Bytes>()
        self.codes = codes.filter { seen.insert($0.text.bytes).inserted }
        self.stoppedEarly = stoppedEarly
    }

    /// A code and the link beside it are one, though they may be spelled differently.
    mutating func add(_ other: Scan) {
        var seen = Set(codes.map(\.meaning))
        codes += other.codes.filter { seen.insert($0.meaning).inserted }
        stoppedEarly = stoppedEarly || other.stoppedEarly
    }

    /// The codes of the kind needed, or of either kind for nil. There is at least one.
    package func tiqrCodes(of kind: ScannedCode.Kind?) throws -> [ScannedCode] {
        let fitting = codes.filter { $0.link != nil && (kind == nil || $0.kind == kind) }
        guard fitting.isEmpty else { return fitting }
        if let other = codes.first(where: { $0.link != nil }) { throw SourceError.otherKind(found: other.kind) }
        let closest = codes.first(where: \.isBrokenLink) ?? codes.first
        return [try ScannedCode(link: closest?.text ?? "")]
    }

    package func links(of kind: ScannedCode.Kind?) throws -> [TiqrLink] { try tiqrCodes(of: kind).compactMap(\.link) }

    /// For where nobody can be asked to choose.
    package func onlyLink(of kind: ScannedCode.Kind) throws -> TiqrLink {
        let links = try links(of: kind)
        guard let link = links.first, links.count == 1 else { throw SourceError.severalFit(links) }
        return link
    }
}

extension ScannedCode {
    fileprivate var meaning: [Identifier] { link?.meaning ?? [Identifier(text)] }
}
