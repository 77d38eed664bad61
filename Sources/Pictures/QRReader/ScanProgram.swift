import Encodings
import JSONCoding
import POSIX
import PictureFormats
import Product

/// The `tiqr-scan` program: a picture on stdin, a `ScanReport` on stdout.
package enum ScanProgram {
    package static func main() -> Never {
        let arguments = CurrentProcess.arguments
        if arguments.contains(FrameHeader.argument.bytes) {
            FrameStream.serve()
        } else {
            let report = ScanReport(catching: arguments.contains(ScanReport.thumbnailArgument.bytes) ? thumbnail : scan)
            Deadline.cancel()
            try? Descriptor.standardOutput.write(report.encodedAsJSON())
        }
        CurrentProcess.exit(0)
    }

    private static func scan() throws -> ScanReport {
        let isScreen = CurrentProcess.arguments.contains(ScanReport.screenArgument.bytes)
        try Deadline.start(reporting: ScanReport(payloads: [], stoppedEarly: true))
        ZBar.loadCharacterSets()
        try Confinement.enter(for: .onePicture)
        let findings = Findings { Deadline.report(ScanReport(payloads: $0, stoppedEarly: true)) }
        do { try isScreen ? searchScreen(into: findings) : PictureScanner.search(input(), into: findings) } catch {
            guard !findings.codes.isEmpty else { throw error }
            // A photograph that was read at a reduced size may be too large to search further at its full one.
            return ScanReport(payloads: findings.payloads, stoppedEarly: true)
        }
        return ScanReport(payloads: findings.payloads, stoppedEarly: findings.isIncomplete)
    }

    private static func searchScreen(into findings: Findings) throws {
        var magic = Bytes(repeating: 0, count: PixelStream.magicLength)
        guard try magic.withUnsafeMutableBytes(Descriptor.standardInput.fill) == magic.count else {
            throw PictureError.undecodable
        }
        guard let channels = PixelStream.channels(after: magic) else {
            return try PictureScanner.search(input(after: magic), into: findings)
        }
        try CodeSearch(Level(image: PixelStream.read(channels: channels), scale: 1), into: findings).run()
    }

    private static func thumbnail() throws -> ScanReport {
        try Confinement.enter(for: .onePicture)
        return ScanReport(thumbnail: try PictureScanner.thumbnail(of: input()))
    }

    /// Room for the largest source costs nothing until it is written to, and is never copied to grow.
    private static func input(after start: Bytes = []) throws -> UnsafeBufferPointer<UInt8> {
        let room = UnsafeMutableBufferPointer<UInt8>.allocate(capacity: Limits.sourceBytes)
        _ = room.initialize(from: start)
        let count =
            try start.count
            + Descriptor.standardInput.fill(.init(rebasing: UnsafeMutableRawBufferPointer(room)[start.count...]))
        return UnsafeBufferPointer(rebasing: room[..<count])
    }
}

extension ScanReport {
    init(catching work: () throws -> ScanReport) {
        do { self = try work() } catch { self = .failure(error as? PictureError ?? .undecodable) }
    }
}

extension Descriptor {
    /// Reads until the buffer is full or the input ends, and returns the count.
    func fill(_ buffer: UnsafeMutableRawBufferPointer) throws -> Int {
        var count = 0
        while count < buffer.count {
            let more = try read(into: .init(rebasing: buffer[count...]))
            if more == 0 { break }
            count += more
        }
        return count
    }
}
