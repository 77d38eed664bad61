/// The byte order of UTF-16 text, which Windows editors and PowerShell write.
package enum UTF16Order {
    case littleEndian
    case bigEndian

    package init?(markAtStartOf bytes: some Sequence<UInt8>) {
        switch Bytes(bytes.prefix(2)) {
        case [0xff, 0xfe]: self = .littleEndian
        case [0xfe, 0xff]: self = .bigEndian
        default: return nil
        }
    }

    package func unit(_ first: UInt8, _ second: UInt8) -> UInt16 {
        self == .bigEndian ? UInt16(first) << 8 | UInt16(second) : UInt16(second) << 8 | UInt16(first)
    }

    /// Emits UTF-8: at most three bytes for every two.
    package func transcode(_ text: UnsafeRawBufferPointer, into emit: (UInt8) -> Void) {
        let units = (0..<text.count / 2).lazy.map { unit(text[2 * $0], text[2 * $0 + 1]) }
        _ = Swift.transcode(units.makeIterator(), from: UTF16.self, to: UTF8.self, stoppingOnError: false, into: emit)
    }
}

extension Bytes {
    /// A text file's content as UTF-8 without a byte order mark.
    package var asUTF8: Bytes {
        guard let order = UTF16Order(markAtStartOf: self) else {
            return withoutBOM.count == count ? self : Bytes(withoutBOM)
        }
        var text = Bytes()
        dropFirst(2).withUnsafeBytes { order.transcode($0) { text.append($0) } }
        return text
    }
}
