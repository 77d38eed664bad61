@usableFromInline package enum Hex {
    @inlinable package static func digit(_ nibble: UInt8) -> UInt8 { nibble < 10 ? 0x30 + nibble : 0x57 &+ nibble }

    @inlinable package static func value(_ digit: UInt8) -> UInt8? {
        guard digit.isHexDigit else { return nil }
        return digit.isDigit ? digit - 0x30 : (digit | 0x20) - 0x57
    }

    @inlinable package static func encode(_ bytes: some Sequence<UInt8>) -> String {
        var digits = Bytes()
        digits.reserveCapacity(bytes.underestimatedCount * 2)
        for byte in bytes {
            digits.append(digit(byte >> 4))
            digits.append(digit(byte & 15))
        }
        return String(decoding: digits, as: UTF8.self)
    }

    /// Takes either letter case. Nil for an odd count or any other character.
    @inlinable package static func decode(_ digits: some Sequence<UInt8>) -> Bytes? {
        var bytes = Bytes()
        var iterator = digits.makeIterator()
        while let first = iterator.next() {
            guard let high = value(first), let low = iterator.next().flatMap(value) else { return nil }
            bytes.append(high << 4 | low)
        }
        return bytes
    }
}
