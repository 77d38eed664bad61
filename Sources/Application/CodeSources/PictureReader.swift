import Desktop
import Encodings
import POSIX
import PictureFormats
import Product

/// Has pictures decoded by `tiqr-scan`, so that no picture parser runs in a process that holds keys.
package enum PictureReader {
    package static var helperPath: String? { HelperProgram(name: "tiqr-scan").path }

    static func scan(_ picture: Bytes, _ cancellation: Cancellation?) throws -> Scan {
        try scan(in: run(on: picture, cancellation), isPicture: PictureFormat(of: picture) != nil)
    }

    /// The pixels go straight from the capturing program to the scanner.
    static func scanScreen(_ cancellation: Cancellation?) throws -> Scan {
        for program in Screen.capturingPrograms {
            guard let capture = try? Coprocess(program) else { continue }
            do {
                let report = try run(arguments: [ScanReport.screenArgument]) {
                    try capture.feed($0, cancellation: cancellation)
                }
                return try scan(in: report, isPicture: true)
            } catch PictureError.undecodable, PictureError.broken {
                // The program has failed, as grim does on GNOME.
            }
        }
        return try scan(Screen.captureByPortal(cancellation: cancellation), cancellation)
    }

    private static func scan(in output: Bytes, isPicture: Bool) throws -> Scan {
        let report = ScanReport(parsing: output)
        let codes = try report.foundPayloads().map(ScannedCode.init(payload:))
        guard !codes.isEmpty else { throw SourceError.noCode(isPicture: isPicture) }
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
        try run(arguments: arguments) { given in
            var scanner = given
            scanner.input = picture
            return try scanner.run(cancellation: cancellation)
        }
    }

    private static func run(arguments: [String], by running: (Subprocess) throws -> Subprocess.Outcome) throws -> Bytes
    {
        let scanner = try scanner(arguments: arguments)
        let outcome: Subprocess.Outcome
        do { outcome = try running(scanner) } catch let error as SystemError {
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
