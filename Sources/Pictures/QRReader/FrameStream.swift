import Encodings
import JSONCoding
import POSIX
import PictureFormats

/// Answers each camera frame on stdin with one line on stdout.
enum FrameStream {
    /// Returns when either pipe is closed, or after a failure that leaves the next frame's start unknown.
    static func serve() {
        do {
            ZBar.loadCharacterSets()
            try Confinement.enter(for: .stream)
            while let report = try scanNextFrame() { try answer(report) }
        } catch {
            try? answer(.failure(error as? PictureError ?? .undecodable))
        }
    }

    /// Nil at the end of the stream.
    private static func scanNextFrame() throws -> ScanReport? {
        var start = Bytes(repeating: 0, count: FrameHeader.size)
        guard try start.withUnsafeMutableBytes(Descriptor.standardInput.fill) == FrameHeader.size else { return nil }
        guard let header = FrameHeader(parsing: start) else { throw PictureError.undecodable }
        return try header.isJPEG ? scanJPEG(header) : scanGrey(header)
    }

    private static func scanGrey(_ header: FrameHeader) throws -> ScanReport? {
        let image = try GreyImage(width: header.width, height: header.height)
        guard try Descriptor.standardInput.fill(.init(start: image.pixels, count: image.count)) == image.count else {
            return nil
        }
        return ScanReport { ScanReport(payloads: try PictureScanner.payloads(inFrame: image)) }
    }

    private static func scanJPEG(_ header: FrameHeader) throws -> ScanReport? {
        var file = Bytes(repeating: 0, count: header.length)
        guard try file.withUnsafeMutableBytes(Descriptor.standardInput.fill) == header.length else { return nil }
        return ScanReport {
            ScanReport(payloads: try file.withUnsafeBufferPointer(PictureScanner.payloads(inJPEGFrame:)))
        }
    }

    private static func answer(_ report: ScanReport) throws {
        try Descriptor.standardOutput.write(report.encodedAsJSON() + "\n".utf8)
    }
}
