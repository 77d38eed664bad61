import Encodings
import POSIX
import PictureFormats

/// Finds the newest code in what terminals have shown. Older ones are likely to be used up.
enum Scrollback {
    /// Fewer lines in a row than the smallest code has in Braille are just coloured text.
    private static let leastDrawnLines: Int = 6
    /// More than any code has, double-spaced.
    private static let mostDrawnLines: Int = 300
    private static let patienceMilliseconds: Int = 10_000

    /// - Parameter panes: The likeliest first.
    static func newestCode(in panes: some Sequence<Bytes>, _ cancellation: Cancellation?) throws -> Scan {
        let clock = Stopwatch()
        for part in panes.lazy.flatMap({ parts(of: $0).reversed() }) where clock.milliseconds < patienceMilliseconds {
            try cancellation?.check()
            if let code = try newestCode(in: part, cancellation) { return Scan(codes: [code]) }
        }
        throw SourceError.nothingInOtherPanes
    }

    private static func newestCode(in part: Part, _ cancellation: Cancellation?) throws -> ScannedCode? {
        let written = try LinkFinder(PlainText(Bytes(part.lines.joined(separator: "\n".utf8))), keeping: .theLast)
            .findings
        // A scheme that is only mentioned is no link, but one that may be folded is not passed over for an older one.
        for finding in written.reversed() {
            if case .failure(.badLink) = finding { continue }
            return try finding.get()
        }
        guard part.isDrawing else { return nil }
        let drawing = Bytes(part.lines.suffix(mostDrawnLines).joined(separator: "\n".utf8))
        do { return try PictureReader.scan(drawing, cancellation).codes.last { $0.link != nil } } catch SourceError
            .noCode
        { return nil }
    }

    private struct Part {
        let isDrawing: Bool
        var lines: [ArraySlice<UInt8>]
    }

    /// The pane from the top, cut wherever a drawing starts or ends.
    private static func parts(of pane: Bytes) -> [Part] {
        var runs: [Part] = []
        for line in pane.pieces("\n") {
            let isBlank = line.trimmed.isEmpty
            let isDrawing =
                isBlank ? runs.last?.isDrawing ?? false : TerminalText.mayDraw(line) && line.offset(of: "://") == nil
            if runs.last?.isDrawing == isDrawing {
                runs[runs.count - 1].lines.append(line)
            } else {
                runs.append(Part(isDrawing: isDrawing, lines: [line]))
            }
        }
        return runs.reduce(into: []) { parts, run in
            let isDrawing = run.isDrawing && run.lines.count { !$0.trimmed.isEmpty } >= leastDrawnLines
            if !isDrawing, parts.last?.isDrawing == false {
                parts[parts.count - 1].lines += run.lines
            } else {
                parts.append(Part(isDrawing: isDrawing, lines: run.lines))
            }
        }
    }
}
