import CQREncode
import Encodings
import Failures
import SafeText

/// A QR code that can be drawn, with the quiet zone around it.
package struct QRCode {

    /// True is dark.
    private let rows: [[Bool]]

    /// - Parameter isCompact: For a code that is read from a screenshot, and has to fit a terminal of 24 lines.
    package init(_ text: String, isCompact: Bool = false) throws {
        let bytes = text.bytes
        let margin = isCompact ? 2 : 4
        let encoded = (isCompact ? [QR_ECLEVEL_L] : [QR_ECLEVEL_M, QR_ECLEVEL_L]).lazy.compactMap { level in
            QRcode_encodeData(Int32(clamping: bytes.count), bytes, 0, level)
        }
        guard !bytes.isEmpty else { throw QRCodeError.emptyText }
        guard let code = encoded.first(where: { _ in true }) else {
            throw QRCodeError.textTooLong
        }
        defer { QRcode_free(code) }
        let width = Int(code.pointee.width)
        let span = -margin..<width + margin
        rows = span.map { y in
            span.map { x in
                (0..<width).contains(x) && (0..<width).contains(y) && code.pointee.data[y * width + x] & 1 == 1
            }
        }
    }

    /// Half blocks, two rows to a line. The light modules are the drawn ones, as suits a dark terminal; with
    /// `coloured` the colours are set, so it suits any.
    package func blocks(coloured: Bool) -> DisplayText {
        let lines = stride(from: 0, to: rows.count, by: 2).map { y in
            let lower = y + 1 < rows.count ? rows[y + 1] : rows[y]
            let line = zip(rows[y], lower).map(Self.block).joined()
            return coloured ? "\u{1b}[40;97m\(line)\u{1b}[0m" : line
        }
        return DisplayText(trusted: lines.joined(separator: "\n"))
    }

    private static func block(isUpperDark: Bool, isLowerDark: Bool) -> String {
        switch (isUpperDark, isLowerDark) {
        case (true, true): " "
        case (true, false): "▄"
        case (false, true): "▀"
        case (false, false): "█"
        }
    }

    /// A one-bit grey PNG with eight pixels, so one byte, to a module.
    package func png() throws -> Bytes {
        try PNG.encode(width: rows.count * 8, height: rows.count * 8, layout: .oneBitGrey) { y in
            rows[y / 8].map { $0 ? 0 : 255 }
        }
    }
}

package enum QRCodeError: CodedError {
    case emptyText
    case textTooLong

    package var code: FailureCode { self == .emptyText ? .usage : .tooLarge }
}
