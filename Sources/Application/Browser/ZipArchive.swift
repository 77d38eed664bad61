import CZlib
import Encodings

/// Writes the ZIP file that both kinds of extension package are. Nothing is compressed.
enum ZipArchive {
    static func of(_ files: [(name: String, content: Bytes)]) -> Bytes {
        func short(_ numbers: Int...) -> Bytes { numbers.flatMap { UInt16(clamping: $0).littleEndianBytes } }
        func long(_ numbers: Int...) -> Bytes { numbers.flatMap { UInt32(clamping: $0).littleEndianBytes } }
        let (version, flags, method, time, firstDay) = (10, 0, 0, 0, 0x21)
        var entries = Bytes()
        var directory = Bytes()
        for (name, content) in files {
            let checksum = Int(crc32(0, content, uInt(content.count)))
            let facts: Bytes =
                short(version, flags, method, time, firstDay) + long(checksum, content.count, content.count)
                + short(name.utf8.count, 0)
            directory += [long(0x0201_4b50), short(version), facts, short(0, 0, 0), long(0, entries.count), name.bytes]
                .joined()
            entries += [long(0x0403_4b50), facts, name.bytes, content].joined()
        }
        let end = [
            long(0x0605_4b50), short(0, 0, files.count, files.count), long(directory.count, entries.count), short(0),
        ]
        return entries + directory + end.joined()
    }
}
