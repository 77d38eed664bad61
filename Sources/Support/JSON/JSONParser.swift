package struct JSONError: Error, Equatable {
    package let problem: String
    package let line: Int
}

extension JSON {
    /// Reads RFC 8259 JSON in UTF-8. A byte order mark is ignored, and depth is limited.
    package init(parsing bytes: Bytes) throws(JSONError) {
        self = try bytes.withUnsafeBytes { buffer in Result { () throws(JSONError) in try JSON(parsing: buffer) } }
            .get()
    }

    package init(parsing buffer: UnsafeRawBufferPointer) throws(JSONError) {
        var parser = JSONParser(input: UnsafeRawBufferPointer(rebasing: buffer.trimmed))
        self = try parser.value(depth: 0)
        guard parser.atEnd else { throw parser.error("text follows the value") }
    }
}

private struct JSONParser {
    let input: UnsafeRawBufferPointer
    var position: Int = 0

    var atEnd: Bool { position >= input.count }

    /// Zero at the end, which no rule accepts.
    private var next: UInt8 { atEnd ? 0 : input[position] }

    func error(_ problem: String) -> JSONError {
        let line = input.prefix(position).count { $0.is("\n") } + 1
        return JSONError(problem: atEnd ? "it ends too early" : problem, line: line)
    }

    mutating func value(depth: Int) throws(JSONError) -> JSON {
        skipSpace()
        if next.is("\"") { return .string(try string()) }
        if next.is("{") || next.is("[") {
            guard depth < Limits.jsonDepth else { throw error("it is nested more than \(Limits.jsonDepth) deep") }
            return next.is("{") ? try object(depth: depth + 1) : try array(depth: depth + 1)
        }
        if next.is("-") || next.isDigit { return try number() }
        if take(word: "true") { return .bool(true) }
        if take(word: "false") { return .bool(false) }
        if take(word: "null") { return .null }
        throw error("a value is expected")
    }

    private mutating func object(depth: Int) throws(JSONError) -> JSON {
        position += 1
        var object: JSONObject = [:]
        if takeAfterSpace("}") { return .object(object) }
        repeat {
            skipSpace()
            guard next.is("\"") else { throw error("a name in double quotes is expected") }
            let name = try string()
            guard takeAfterSpace(":") else { throw error("a colon is expected") }
            object.append(name, try value(depth: depth))
        } while takeAfterSpace(",")
        guard take("}") else { throw error("a comma or a closing brace is expected") }
        return .object(object)
    }

    private mutating func array(depth: Int) throws(JSONError) -> JSON {
        position += 1
        var elements: [JSON] = []
        if takeAfterSpace("]") { return .array(elements) }
        repeat { elements.append(try value(depth: depth)) } while takeAfterSpace(",")
        guard take("]") else { throw error("a comma or a closing bracket is expected") }
        return .array(elements)
    }

    private mutating func number() throws(JSONError) -> JSON {
        let start = position
        _ = take("-")
        if !take("0") { try digits() }
        if take(".") { try digits() }
        if take("e") || take("E") {
            _ = take("+") || take("-")
            try digits()
        }
        return .number(String(lossy: input[start..<position]))
    }

    private mutating func digits() throws(JSONError) {
        guard next.isDigit else { throw error("a digit is expected") }
        while next.isDigit { position += 1 }
    }

    private mutating func string() throws(JSONError) -> String {
        position += 1
        var unescaped = Bytes()
        while true {
            let start = position
            var allBits: UInt8 = 0
            while next >= 0x20, !next.is("\""), !next.is("\\") {
                allBits |= next
                position += 1
            }
            let run = UnsafeRawBufferPointer(rebasing: input[start..<position])
            if next.is("\"") {
                // Validating is slow, and plain ASCII needs none.
                let text = unescaped.isEmpty && allBits < 0x80 ? String(lossy: run) : String(utf8: unescaped + run)
                guard let text else { throw error("a string is not UTF-8") }
                position += 1
                return text
            }
            guard take("\\") else { throw error("a string holds a control character") }
            unescaped += run
            UTF8.encode(try escape()) { unescaped.append($0) }
        }
    }

    private mutating func escape() throws(JSONError) -> Unicode.Scalar {
        if take("u") {
            var value = try codeUnit()
            if (0xd800..<0xdc00).contains(value), take(word: "\\u") {
                let low = try codeUnit()
                if (0xdc00..<0xe000).contains(low) { value = 0x10000 + (value - 0xd800) << 10 + (low - 0xdc00) }
            }
            guard let scalar = Unicode.Scalar(value) else { throw error("a string holds half a surrogate pair") }
            return scalar
        }
        let scalar: Unicode.Scalar
        switch Unicode.Scalar(next) {
        case "\"", "\\", "/": scalar = Unicode.Scalar(next)
        case "b": scalar = "\u{8}"
        case "f": scalar = "\u{c}"
        case "n": scalar = "\n"
        case "r": scalar = "\r"
        case "t": scalar = "\t"
        default: throw error("a string holds an unknown escape")
        }
        position += 1
        return scalar
    }

    private mutating func codeUnit() throws(JSONError) -> UInt32 {
        guard let unit = Hex.decode(input[position...].prefix(4))?.bigEndian(UInt16.self) else {
            throw error("four hex digits are expected")
        }
        position += 4
        return UInt32(unit)
    }

    private mutating func skipSpace() {
        while next.is(" ") || next.is("\n") || next.is("\r") || next.is("\t") { position += 1 }
    }

    private mutating func take(_ character: Unicode.Scalar) -> Bool {
        guard next.is(character) else { return false }
        position += 1
        return true
    }

    private mutating func takeAfterSpace(_ character: Unicode.Scalar) -> Bool {
        skipSpace()
        return take(character)
    }

    private mutating func take(word: String) -> Bool {
        guard input[position...].starts(with: word.utf8) else { return false }
        position += word.utf8.count
        return true
    }
}
