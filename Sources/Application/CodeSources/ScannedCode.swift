import Encodings
import TiqrProtocol

/// The text of one QR code or link.
package struct ScannedCode: Sendable, Equatable {
    package enum Kind: String, Sendable {
        case enrollment
        case authentication
        case other
    }

    package let text: String
    package let link: TiqrLink?

    package var kind: Kind {
        switch link {
        case .enrollment: .enrollment
        case .authentication: .authentication
        case nil: .other
        }
    }

    /// Whether it is meant to be a Tiqr link but cannot be used.
    var isBrokenLink: Bool {
        do { return try TiqrLink(text) != link } catch { return error as? LinkError != .notTiqr }
    }
}

extension ScannedCode {
    package init(text: String) { self.init(text: text, link: try? TiqrLink(text)) }

    /// Without a header that says otherwise a QR code is Latin-1, though nearly all hold UTF-8.
    init(payload: Bytes) {
        self.init(text: String(utf8: payload) ?? String(String.UnicodeScalarView(payload.map(Unicode.Scalar.init))))
    }

    /// For what a web page gives. Unlike a `CodeSource`, it can name no file.
    package init(linkOrDataURI text: String) throws {
        let bytes = text.bytes[...]
        guard DataURI.starts(bytes) else {
            try self.init(link: text)
            return
        }
        let codes = try PictureReader.scan(DataURI.picture(in: bytes), nil).tiqrCodes(of: nil)
        guard let only = codes.first, codes.count == 1 else { throw SourceError.severalFit(codes.compactMap(\.link)) }
        self = only
    }

    /// Fails unless the text is a Tiqr link.
    package init(link text: String) throws {
        do { self.init(text: text, link: try TiqrLink(text)) } catch let error as LinkError {
            throw SourceError.badLink(error, isWebAddress: ["http", "https"].contains(LinkParser.scheme(of: text)))
        }
    }
}
