import Glibc
import Support

/// One byte a pixel, rows without padding: the only layout that zbar takes.
package final class GreyImage {
    package let width: Int
    package let height: Int
    package let pixels: UnsafeMutablePointer<UInt8>

    /// All black. The size is outside input, and is judged before any memory is taken.
    package init(width: Int, height: Int) throws {
        try Self.checkSize(width: width, height: height)
        guard let memory = calloc(width * height, 1) else { throw Failure.pictureNeedsMemory }
        self.width = width
        self.height = height
        pixels = memory.assumingMemoryBound(to: UInt8.self)
    }

    deinit { free(pixels) }

    static func checkSize(width: Int, height: Int) throws {
        guard width > 0, height > 0 else { throw ScanReport.undecodable }
        guard width <= Limits.picturePixels / height else {
            throw Failure(
                .tooLarge, "the picture has \(width) by \(height) pixels, and the limit is 120 megapixels",
                hint: "crop it to the code, or take a screenshot")
        }
    }

    var count: Int { width * height }

    package func row(_ y: Int) -> UnsafeMutablePointer<UInt8> { pixels + y * width }
}

extension Failure {
    static let pictureNeedsMemory: Failure = Failure(
        .tooLarge, "decoding the picture needs too much memory", hint: "crop it to the code, or take a screenshot")

    static func brokenPicture(_ format: PictureFormat) -> Failure {
        Failure(
            .unreadableSource, "the \(format.rawValue) picture is cut short or corrupt",
            hint: "save or download it again, or take a new screenshot")
    }
}
