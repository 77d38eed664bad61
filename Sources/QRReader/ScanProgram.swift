import Support

/// The `tiqr-scan` program: a picture on stdin, a `ScanReport` on stdout.
package enum ScanProgram {
    package static func main() -> Never {
        let report: ScanReport
        do {
            let file = try Descriptor.standardInput.readAll(limit: Limits.sourceBytes)
            report = ScanReport(payloads: try file.withUnsafeBufferPointer(payloads(in:)))
        } catch { report = ScanReport(Failure(error)) }
        try? Descriptor.standardOutput.write(report.json.jsonBytes)
        Process.exit(0)
    }

    private static func payloads(in file: UnsafeBufferPointer<UInt8>) throws -> [Bytes] {
        var luminance = Luminance(backdrop: 255)
        switch PictureFormat(of: file) {
        case .png: return try ZBar().scan(PNGDecoder.decode(file, luminance: &luminance)).map(\.payload)
        case .jpeg: return try ZBar().scan(JPEGDecoder.decode(file, leastSide: 1500).image).map(\.payload)
        default: throw ScanReport.undecodable
        }
    }
}
