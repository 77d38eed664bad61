import CodeSources
import Encodings
import HTTPTransport
import Keystore
import POSIX
import PictureFormats
import TiqrClient

/// A service's logo, small enough to keep in its record and to draw in half blocks.
package struct Logo: Sendable, Equatable {
    package static let side: Int = ScanReport.thumbnailSide

    /// Red, green, blue and alpha, row by row.
    private let pixels: Bytes

    package init?(of identity: Identity?) { self.init(identity?.details.logo.flatMap(Base64.decode) ?? []) }

    private init?(_ pixels: Bytes) {
        guard pixels.count == 4 * Self.side * Self.side else { return nil }
        self.pixels = pixels
    }

    /// Nil where it is transparent.
    package func colour(x: Int, y: Int) -> SIMD3<UInt8>? {
        let start = 4 * (y * Self.side + x)
        return pixels[start + 3] < 128 ? nil : SIMD3(pixels[start], pixels[start + 1], pixels[start + 2])
    }

    /// Best effort, and quick to give up: the enrolment has already succeeded.
    package static func fetch(
        _ url: WebURL, for identity: Identity, into keystore: Keystore, http: any Transport,
        cancellation: Cancellation? = nil
    ) {
        var request = HTTPRequest(url)
        request.mostMilliseconds = 3000
        guard let reply = try? http.send(request, cancellation: cancellation), reply.isSuccess,
            PictureFormat(of: reply.body) != nil,
            let logo = (try? PictureReader.thumbnail(of: reply.body, cancellation)).flatMap(Logo.init)
        else { return }
        _ = try? keystore.write {
            try $0.update(id: identity.id) { record in
                try record.changeDetails { (details: inout Identity.Details) in
                    details.logo = Base64.encode(logo.pixels)
                }
            }
        }
    }
}
