import Encodings
import POSIX
import PictureFormats
import Product

/// Has pictures decoded by `tiqr-scan`, so that no picture parser runs in a process that holds keys.
package enum PictureReader {
    package static var helperPath: String? { HelperProgram(name: "tiqr-scan").path }

    static func scan(_ picture: Bytes, _ cancellation: Cancellation?) throws -> Scan {
        let report = ScanReport(parsing: try run(on: picture, cancellation))
        let codes = try report.foundPayloads().map(ScannedCode.init(payload:))
        guard !codes.isEmpty else { throw SourceError.noCode(isPicture: PictureFormat(of: picture) != nil) }
        return Scan(codes: codes, stoppedEarly: report.stoppedEarly)
    }

    static func startFrameScanner() throws -> Coprocess {
        let scanner = try scanner(arguments: [FrameHeader.argument])
        do { return try Coprocess(scanner) } catch { throw SourceError.scannerDoesNotStart(path: scanner.path, error) }
    }

    package static func thumbnail(of picture: Bytes, _ cancellation: Cancellation?) throws -> Bytes {
        try ScanReport(parsing: run(on: picture, arguments: [ScanReport.thumbnailArgument], cancellation))
            .thumbnailPixels()
    }

    private static func run(on picture: Bytes, arguments: [String] = [], _ cancellation: Cancellation?) throws -> Bytes
    {
        var scanner = try scanner(arguments: arguments)
        scanner.input = picture
        let outcome: Subprocess.Outcome
        do { outcome = try scanner.run(cancellation: cancellation) } catch let error as SystemError {
            throw SourceError.scannerDoesNotStart(path: scanner.path, error)
        }
        switch outcome {
        case .exited(status: 0, let output): return output
        case .exited(status: HelperProgram.missingLibraryStatus, _):
            throw SourceError.scannerLacksLibrary(path: scanner.path)
        default: throw PictureError.undecodable
        }
    }

    private static func scanner(arguments: [String]) throws -> Subprocess {
        guard let path = helperPath else { throw SourceError.scannerMissing }
        var scanner = Subprocess(path, arguments)
        scanner.inheritsEnvironment = false
        scanner.outputLimit = Limits.messageBytes
        scanner.seconds = 30
        return scanner
    }
}
