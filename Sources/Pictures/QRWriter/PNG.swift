import CZlib
import Encodings
import Failures

/// Writes PNG files. It takes so little that no program has to load libpng for it.
package enum PNG {
    package enum Layout {
        case oneBitGrey
        case rgba

        fileprivate var depthAndColourType: Bytes { self == .rgba ? [8, 6] : [1, 0] }
    }

    package static func encode(width: Int, height: Int, layout: Layout, row: (Int) -> Bytes) throws -> Bytes {
        var rows = Bytes()
        for y in 0..<height { rows += [0] + row(y) }  // the first byte says "no filter"
        var length = compressBound(uLong(rows.count))
        var packed = Bytes(repeating: 0, count: Int(length))
        guard compress(&packed, &length, rows, uLong(rows.count)) == Z_OK else { throw Fault("zlib failed") }
        let size = UInt32(width).bigEndianBytes + UInt32(height).bigEndianBytes
        var file: Bytes = [0x89] + "PNG\r\n\u{1a}\n".bytes
        file += chunk("IHDR", size + layout.depthAndColourType + [0, 0, 0])
        file += chunk("IDAT", Bytes(packed[..<Int(length)]))
        return file + chunk("IEND", [])
    }

    private static func chunk(_ type: String, _ content: Bytes) -> Bytes {
        let body = type.bytes + content
        let checksum = UInt32(truncatingIfNeeded: crc32(0, body, uInt(body.count)))
        return UInt32(content.count).bigEndianBytes + body + checksum.bigEndianBytes
    }
}
