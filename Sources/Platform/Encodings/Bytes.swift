@usableFromInline package typealias Bytes = [UInt8]

// Swift's `String` equates different spellings of one letter and joins a separator with a following accent, so
// outside text is split and compared through these byte-wise operations.
extension String {
    @inlinable package init(lossy bytes: some Collection<UInt8>) { self.init(decoding: bytes, as: UTF8.self) }

    @inlinable package init?(utf8 bytes: some Sequence<UInt8>) { self.init(validating: bytes, as: UTF8.self) }

    package var bytes: Bytes { Bytes(utf8) }

    package func isSameBytes(as other: String) -> Bool {
        guard utf8.count == other.utf8.count else { return false }
        var mine = self
        var theirs = other
        return mine.withUTF8 { mine in theirs.withUTF8 { mine.elementsEqual($0) } }
    }

    package func startsWithBytes(_ prefix: String) -> Bool { utf8.starts(with: prefix.utf8) }

    package func endsWithBytes(_ suffix: String) -> Bool { utf8.reversed().starts(with: suffix.utf8.reversed()) }

    package func containsBytes(_ part: String) -> Bool { bytes.offset(of: part) != nil }

    package func replacingBytes(_ old: String, with new: String) -> String {
        String(lossy: bytes.replacing(text: old, with: new))
    }

    package func split(byte separator: Unicode.Scalar) -> [String] { bytes.pieces(separator).map { String(lossy: $0) } }

    package var trimmed: String { String(lossy: bytes.trimmed) }

    package var asciiLowercased: String { String(lossy: utf8.map(\.asciiLowercased)) }

    package var asciiUppercased: String { String(lossy: utf8.map(\.asciiUppercased)) }

    /// As text in XML or HTML. In an attribute, quotes need escaping too.
    package var withMarkupEscaped: String {
        [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")].reduce(self) { $0.replacingBytes($1.0, with: $1.1) }
    }

    package func leftPadded(to length: Int, with filler: Unicode.Scalar) -> String {
        String(lossy: Bytes(repeating: UInt8(ascii: filler), count: max(0, length - utf8.count)) + utf8)
    }
}

extension UInt8 {
    @inlinable package var isDigit: Bool { self &- 0x30 < 10 }
    @inlinable package var isLetter: Bool { (self | 0x20) &- 0x61 < 26 }
    @inlinable package var isHexDigit: Bool { isDigit || (self | 0x20) &- 0x61 < 6 }
    @inlinable package var isSpace: Bool { self == 0x20 || self &- 9 < 5 }
    @inlinable package var asciiLowercased: UInt8 { isLetter ? self | 0x20 : self }
    @inlinable package var asciiUppercased: UInt8 { isLetter ? self & ~0x20 : self }

    @inlinable package func `is`(_ character: Unicode.Scalar) -> Bool { UInt32(self) == character.value }
}

extension RandomAccessCollection<UInt8> where Index == Int {
    /// Without a byte order mark at the start.
    @inlinable package var withoutBOM: SubSequence { dropFirst(starts(with: [0xef, 0xbb, 0xbf]) ? 3 : 0) }

    /// Without ASCII white space and byte order marks at either end. PHP prints the mark of each file that it includes.
    @inlinable package var trimmed: SubSequence {
        var rest = self[...]
        while true {
            let count = rest.count
            rest = rest.drop(while: \.isSpace).withoutBOM
            while rest.last?.isSpace == true { rest = rest.dropLast() }
            if rest.count >= 3, rest.suffix(3).withoutBOM.isEmpty { rest = rest.dropLast(3) }
            if rest.count == count { return rest }
        }
    }

    /// Splits at every separator, keeping empty pieces.
    @inlinable package func pieces(_ separator: Unicode.Scalar) -> [SubSequence] {
        split(omittingEmptySubsequences: false) { $0.is(separator) }
    }

    /// What stands before the first separator, and what follows it if there is one.
    @inlinable package func cut(at separator: Unicode.Scalar) -> (head: SubSequence, tail: SubSequence?) {
        guard let index = firstIndex(where: { $0.is(separator) }) else { return (self[...], nil) }
        return (self[..<index], self[(index + 1)...])
    }

    @inlinable package func offset(of text: String) -> Int? {
        guard let first = text.utf8.first else { return nil }
        return indices.first { self[$0] == first && self[$0...].starts(with: text.utf8) }
    }

    @inlinable package func replacing(text old: String, with new: String) -> Bytes {
        var result = Bytes()
        var rest = self[...]
        while let found = rest.offset(of: old) {
            result += rest[..<found]
            result += new.utf8
            rest = rest[(found + old.utf8.count)...]
        }
        return result + rest
    }

    /// The integer in the first bytes, or nil if there are too few.
    @inlinable package func bigEndian<Value: FixedWidthInteger & UnsignedInteger>(_: Value.Type) -> Value? {
        guard count >= Value.bitWidth / 8 else { return nil }
        return prefix(Value.bitWidth / 8).reduce(0) { $0 << 8 | Value($1) }
    }
}

extension FixedWidthInteger {
    @inlinable package var bigEndianBytes: Bytes { withUnsafeBytes(of: bigEndian) { Bytes($0) } }
    @inlinable package var littleEndianBytes: Bytes { withUnsafeBytes(of: littleEndian) { Bytes($0) } }
}

extension Int {
    /// Reads plain decimal digits: no sign, no space, no overflow.
    @inlinable package init?(digits: some Collection<UInt8>) {
        guard digits.allSatisfy(\.isDigit) else { return nil }
        self.init(String(lossy: digits))
    }
}
