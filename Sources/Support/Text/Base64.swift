/// RFC 4648.
package enum Base64 {
    private static let letters: String = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

    package static func encode(_ bytes: Bytes) -> String {
        let text = encode(bytes, alphabet: (letters + "+/").bytes)
        return text + String(repeating: "=", count: (4 - text.utf8.count % 4) % 4)
    }

    /// The URL-safe alphabet, without padding.
    package static func encodeURL(_ bytes: Bytes) -> String { encode(bytes, alphabet: (letters + "-_").bytes) }

    package static func decode(_ text: String) -> Bytes? { decode(text.bytes[...]) }

    /// What stands between the marks of one PEM block.
    package static func decodePEM(_ pem: String) -> Bytes? {
        decode(pem.split(byte: "\n").filter { !$0.containsBytes("-----") }.joined())
    }

    /// Takes either alphabet, with or without padding and line breaks.
    package static func decode(_ text: ArraySlice<UInt8>) -> Bytes? {
        var bytes = Bytes()
        bytes.reserveCapacity(text.count / 4 * 3 + 2)
        var pending: UInt32 = 0
        var bits = 0
        var padding = 0
        for character in text where !character.isSpace {
            if character.is("=") {
                padding += 1
                continue
            }
            guard padding == 0, let value = value(of: character) else { return nil }
            pending = pending << 6 | UInt32(value)
            bits += 6
            if bits >= 8 {
                bits -= 8
                bytes.append(UInt8(truncatingIfNeeded: pending >> bits))
            }
        }
        return bits < 6 && padding <= 2 ? bytes : nil
    }

    private static func value(of character: UInt8) -> UInt8? {
        switch Unicode.Scalar(character) {
        case "A"..."Z": character - 65
        case "a"..."z": character - 71
        case "0"..."9": character + 4
        case "+", "-": 62
        case "/", "_": 63
        default: nil
        }
    }

    private static func encode(_ bytes: Bytes, alphabet: Bytes) -> String {
        var text = Bytes()
        var pending = 0
        var bits = 0
        for byte in bytes {
            pending = (pending & 0xff) << 8 | Int(byte)
            bits += 8
            while bits >= 6 {
                bits -= 6
                text.append(alphabet[pending >> bits & 63])
            }
        }
        if bits > 0 { text.append(alphabet[pending << (6 - bits) & 63]) }
        return String(lossy: text)
    }
}
