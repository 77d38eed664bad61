import Encodings
import POSIX
import PictureFormats
import Product
import TiqrProtocol

/// The codes in a text: links that are written out, codes that are drawn, and pictures that a page holds inline.
struct TextReader {
    /// A page has logos and icons too, and each picture costs a run of the scanner.
    private static let mostInlinePictures: Int = 32
    private static let inlinePicturesMilliseconds: Int = 10_000

    private let text: Bytes
    private let cancellation: Cancellation?

    init(_ text: Bytes, cancellation: Cancellation?) {
        self.text = text
        self.cancellation = cancellation
    }

    /// At least one code. Those in pictures come first.
    func scan() throws -> Scan {
        if let code = loneLogin { return Scan(only: code) }
        let plain = PlainText(text)
        let finder = try LinkFinder(plain)
        var pictured = Scan()
        var pictureError: (any Error)?
        let clock = Stopwatch()
        for picture in pictures(in: plain.bytes) where clock.milliseconds < Self.inlinePicturesMilliseconds {
            do { pictured.add(try PictureReader.scan(picture(), cancellation)) } catch let error
                where !(error is Cancelled)
            {
                pictureError = pictureError ?? error
            }
        }
        var result = pictured
        result.add(Scan(codes: finder.findings.compactMap { try? $0.get() }))
        if finder.findings.isEmpty { result.add(Scan(codes: linksInRelativeAddresses(in: plain.bytes))) }
        let errors = finder.findings.compactMap { if case .failure(let error) = $0 { error } else { nil } }
        // A link that may be folded could be the one that is meant, so no other code is taken in its place.
        if let doubt = errors.first(where: { $0.isDoubt(despite: result.codes) }) { throw doubt }
        if result.codes.contains(where: { $0.link != nil }) { return result }
        if let error = errors.first { throw error }
        guard result.codes.isEmpty else { return result }
        throw pictureError ?? whyNothingWasFound(linksSeen: finder.linksSeen)
    }

    /// A login link as scripts give it, with nothing around it and nothing to clean, needs no search.
    private var loneLogin: ScannedCode? {
        let scheme = "tiqrauth://".utf8
        let line = text.trimmed
        guard line.count <= Limits.linkBytes, line.starts(with: scheme),
            line.last.map({ $0.isLetter || $0.isDigit }) == true,
            line.dropFirst(scheme.count).allSatisfy({ $0.isLetter || $0.isDigit || "/.@%+-_".utf8.contains($0) })
        else { return nil }
        let code = ScannedCode(text: String(lossy: line))
        return code.link == nil ? nil : code
    }

    /// As in `<img src="/qr?data=LINK">`, where no scheme stands unescaped for the finder to start at.
    private func linksInRelativeAddresses(in plain: Bytes) -> [ScannedCode] {
        var codes: [ScannedCode] = []
        var rest = plain[...]
        let isInValue = { (byte: UInt8) in !byte.isSpace && !"=&\"'<>".utf8.contains(byte) }
        for _ in 0..<LinkFinder.mostLinks {
            guard let separator = rest.offset(of: "%3A%2F%2F") else { break }
            let start = separator - rest[..<separator].reversed().prefix(while: isInValue).count
            let value = rest[start...].prefix(while: isInValue)
            rest = rest[value.endIndex...]
            // A value that stops at white space may be only the first part of a folded link.
            guard rest.first?.isSpace == false else { continue }
            let code = ScannedCode(text: String(lossy: Form.unescape(value, plusAsSpace: false)))
            if code.link != nil { codes.append(code) }
        }
        return codes
    }

    private func pictures(in plain: Bytes) -> [() throws -> Bytes] {
        var pictures: [() throws -> Bytes] = TerminalText.mayHoldCode(text) ? [{ text }] : []
        var rest = plain[...]
        while pictures.count < Self.mostInlinePictures, let start = rest.offset(of: "data:image/") {
            // Outside quotes, the URI ends at the first white space.
            let isQuoted = start > 0 && "\"'(".utf8.contains(plain[start - 1])
            let uri = rest[start...].prefix { !"\"'()<>".utf8.contains($0) && (isQuoted || !$0.isSpace) }
            rest = rest[uri.endIndex...]
            var word = uri.prefix { !$0.isSpace }
            while word.last?.isPunctuation == true { word.removeLast() }
            // SVG cannot be read, and a page's icons must not use up `mostInlinePictures`.
            if uri.starts(with: "data:image/svg".utf8) { continue }
            // Within quotes, white space is a fold, unless a `srcset` has a size after it.
            pictures.append { [word] in
                try (isQuoted ? try? DataURI.picture(in: uri) : nil) ?? DataURI.picture(in: word)
            }
        }
        return pictures
    }

    private func whyNothingWasFound(linksSeen: Int) -> any Error {
        let start = text.prefix(1 << 16)
        if linksSeen > LinkFinder.mostLinks { return SourceError.tooManyLinks(limit: LinkFinder.mostLinks) }
        // `ssh` prints block characters and colours as these escapes outside a UTF-8 locale.
        if start.offset(of: #"\342\226"#) != nil || start.offset(of: #"\033["#) != nil {
            return SourceError.octalEscapes
        }
        if text.offset(of: "Content-Type: image/") != nil { return SourceError.pictureInMail }
        if ["<svg", "data:image/svg"].contains(where: { text.offset(of: $0) != nil }) {
            return PictureError.unsupported(.svg)
        }
        if String(utf8: text) == nil { return SourceError.notUTF8 }
        let isWebAddress = linksSeen == 1 && ["http", "https"].contains(LinkParser.scheme(of: String(lossy: start)))
        guard text.trimmed.contains(where: \.isSpace), !isWebAddress else {
            return SourceError.badLink(.notTiqr, isWebAddress: isWebAddress)
        }
        return SourceError.noLinkInText
    }
}

extension SourceError {
    /// A link that may be folded is no doubt any more if the whole of it is among the codes.
    fileprivate func isDoubt(despite codes: [ScannedCode]) -> Bool {
        guard case .mayBeFolded(let start) = self else { return false }
        return !codes.contains { $0.text.startsWithBytes(start) }
    }
}

enum DataURI {
    static func starts(_ text: ArraySlice<UInt8>) -> Bool {
        text.prefix(6).drop { $0.is("\"") || $0.is("'") }.map(\.asciiLowercased).starts(with: "data:".utf8)
    }

    static func picture(in uri: ArraySlice<UInt8>) throws -> Bytes {
        let (header, payload) = uri.cut(at: ",")
        let data = Form.unescape(payload?.prefix { !$0.is("\"") && !$0.is("'") } ?? [], plusAsSpace: false)
        let isBase64 = String(lossy: header.suffix(7)).asciiLowercased == ";base64"
        guard let picture = isBase64 ? Base64.decode(data[...]) : data, PictureFormat(of: picture) != nil else {
            throw SourceError.noPictureInDataURI
        }
        return picture
    }
}
