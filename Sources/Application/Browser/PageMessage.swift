import CodeSources
import Consent
import Encodings
import JSONCoding

/// What the extension sends: a code, and what the browser says of the page that shows it.
package struct PageMessage: Codable, Sendable {
    /// More than a scheme, a host name and a port can have.
    private static let longestOrigin: Int = 300

    private let origin: String
    private let topFrame: Bool
    private let contentType: String
    /// A link, or a picture's `data:` URI.
    package let code: String

    package init(parsing json: Bytes) throws(MessageError) {
        guard let message = try? PageMessage(decodingJSON: json), message.origin.utf8.count <= Self.longestOrigin else {
            throw .malformed
        }
        self = message
    }

    init(_ code: ScannedCode, on page: Page) {
        origin = page.origin
        topFrame = page.isTopFrame
        contentType = page.contentType
        self.code = code.text
    }

    package var page: Page { Page(origin: origin, isTopFrame: topFrame, contentType: contentType) }

    /// Its one code. A login's page is judged later, once the identity is known.
    package func delivery() throws -> Delivery {
        let code = try ScannedCode(linkOrDataURI: code)
        if code.kind == .enrollment, let flaw = page.flaw { throw PageError.refused(page, flaw, nil) }
        return Delivery([code], .shown(page))
    }
}
