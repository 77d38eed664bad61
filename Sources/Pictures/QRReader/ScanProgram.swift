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
        try Deadline.start(reporting: ScanReport(payloads: [], stoppedEarly: true))
        ZBar.loadCharacterSets()
        try Confinement.enter(for: .onePicture)
        let findings = Findings { Deadline.report(ScanReport(payloads: $0, stoppedEarly: true)) }
        do { try PictureScanner.search(input(), into: findings) } catch {
            guard !findings.codes.isEmpty else { throw error }
            // A photograph that was read at a reduced size may be too large to search further at its full one.
            return ScanReport(payloads: findings.payloads, stoppedEarly: true)
        }
        return ScanReport(payloads: findings.payloads, stoppedEarly: findings.isIncomplete)
    }

    private static func thumbnail() throws -> ScanReport {
        try Confinement.enter(for: .onePicture)
        return ScanReport(thumbnail: try PictureScanner.thumbnail(of: input()))
    }

    /// Room for the largest source costs nothing until it is written to, and is never copied to grow.
    private static func input() throws -> UnsafeBufferPointer<UInt8> {
        let room = UnsafeMutableBufferPointer<UInt8>.allocate(capacity: Limits.sourceBytes)
        let count = try Descriptor.standardInput.fill(UnsafeMutableRawBufferPointer(room))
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
