import Encodings
import QRWriter

/// A page that only holds a code. A link has no quote in it.
struct CodePage {
    /// The ways in which real front ends show one.
    enum Style: String, CaseIterable, CustomStringConvertible {
        /// A link around a picture, as at Stepup.
        case link
        /// The same while Stepup waits for a push message.
        case hidden
        /// Only a picture's URL, as at simpleSAMLphp.
        case picture
        /// Only a `data:` picture, as at privacyIDEA.
        case inline
        /// The same, added by a script, as at eduID.
        case late

        var description: String { rawValue }
    }

    let link: String
    let id: String

    func html(_ style: Style) throws -> String {
        let picture = #"<img src="/api/qr?id=\#(id)" alt="QR code">"#
        let linked = #"<a href="\#(link.withMarkupEscaped)">\#(picture)</a>"#
        let body =
            switch style {
            case .link: linked
            case .hidden: "<div hidden>\(linked)</div>"
            case .picture: picture
            case .inline: try inlinePicture
            case .late: "<body><script>setTimeout(() => document.body.innerHTML = '\(try inlinePicture)', 500)</script>"
            }
        return "<!doctype html>\n<title>Tiqr Sandbox</title>\n\(body)"
    }

    var relay: String {
        get throws {
            """
            <!doctype html>
            <title>A relay - Tiqr Sandbox</title>
            <h1>This page plays a phisher</h1>
            <p>The code is real, but it belongs to someone else's login, so a phone would let that person in.
            Press the extension's button, or Alt+Shift+L, to see it refused.</p>
            \(try inlinePicture)
            """
        }
    }

    private var inlinePicture: String {
        get throws { #"<img src="data:image/png;base64,\#(Base64.encode(try QRCode(link).png()))" alt="QR code">"# }
    }
}
