import Camera
import Encodings
import POSIX
import PictureFormats

/// Looks through a camera until it sees a Tiqr code.
package struct CameraSource: Sendable {
    /// Nil for the first camera that works.
    package var device: String?
    /// A camera that was forgotten does not stay on.
    package var milliseconds: Int = 120_000
    /// Called on the reading thread for each frame that can be shown.
    package var preview: (@Sendable (CameraPreview) -> Void)?

    package init() {}

    func scan(_ cancellation: Cancellation?) throws -> Scan {
        let camera = try Camera.open(path: device)
        let scanner = try PictureReader.startFrameScanner()
        let clock = Stopwatch()
        var sawOtherCode = false
        while clock.milliseconds < milliseconds {
            let frame = try camera.newestFrame(cancellation: cancellation)
            if let preview, let small = CameraPreview(frame) { preview(small) }
            let codes = try codes(in: frame, by: scanner, cancellation)
            if codes.contains(where: { $0.link != nil }) { return Scan(codes: codes.filter { $0.link != nil }) }
            sawOtherCode = sawOtherCode || !codes.isEmpty
        }
        throw SourceError.cameraSawNoCode(sawOtherCode: sawOtherCode)
    }

    private func codes(in frame: CameraFrame, by scanner: Coprocess, _ cancellation: Cancellation?) throws
        -> [ScannedCode]
    {
        let (header, content) =
            switch frame {
            case .grey(let pixels, let width, let height): (FrameHeader(greyWidth: width, height: height), pixels)
            case .jpeg(let file): (FrameHeader(jpegLength: file.count), file)
            }
        guard let header else { return [] }
        // A scanner that has stopped reading may still have said why.
        try? scanner.send(header.encoded + content)
        guard let line = try scanner.nextLine(cancellation: cancellation) else { throw SourceError.scannerStopped }
        do { return try ScanReport(parsing: line).foundPayloads().map(ScannedCode.init(payload:)) } catch {
            guard error != .cannotBeConfined else { throw error }
            // Cameras send a broken frame now and then.
            return []
        }
    }
}

/// What a camera sees, small and mirrored, so that a person can aim it.
package struct CameraPreview: Sendable {
    private static let mostColumns: Int = 160

    package let width: Int
    package let height: Int
    private let pixels: Bytes

    /// Nil for a JPEG, which only the confined scanner decodes.
    fileprivate init?(_ frame: CameraFrame) {
        guard case .grey(let grey, let fullWidth, let fullHeight) = frame else { return nil }
        let step = (fullWidth + Self.mostColumns - 1) / Self.mostColumns
        let columns = stride(from: fullWidth - 1, through: 0, by: -step)
        pixels = stride(from: 0, to: fullHeight, by: step).flatMap { y in columns.map { grey[y * fullWidth + $0] } }
        width = (fullWidth + step - 1) / step
        height = pixels.count / width
    }

    /// From 0 for black to 255 for white.
    package subscript(x: Int, y: Int) -> UInt8 { pixels[y * width + x] }
}
