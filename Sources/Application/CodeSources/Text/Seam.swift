import Encodings

/// Tells where words or markup stand right against a link, as in `LINK,ann` or `LINK[1]`.
///
/// A link may hold these signs too, so they end it only after a key or a version.
struct Seam {
    /// No more of a link than this is looked at, on either side.
    static let reach: Int = 200

    private static let signs: Bytes = ",;'([".bytes
    private static let longerSigns: [String] = [#"\n"#, #"\r"#, #"\t"#, "**", "$ "]
    private static let leastHexDigits: Int = 8
    private static let leastTokenLength: Int = 20

    /// A link as a script gives it may have any sign in its key. Only a comma and a word end that.
    let isByItself: Bool

    func lies(after link: @autoclosure () -> Bytes, before rest: ArraySlice<UInt8>) -> Bool {
        guard let first = rest.first, !first.isLetter, !first.isDigit else { return false }
        let isSign = Self.signs.contains(first) || Self.longerSigns.contains { rest.starts(with: $0.utf8) }
        guard isSign || Self.startsProse(rest) else { return false }
        let link = link()
        let endsInKey = Self.endsInHexKey(link) || (isSign && Self.endsInToken(link))
        let startsWord = first.is(",") && rest.dropFirst().prefix(2).allSatisfy(\.isLetter)
        return (Self.endsInVersion(link) || (endsInKey && (!isByItself || startsWord))) && !Self.goesOn(rest)
    }

    /// A shell prints its prompt right after output that has no line end, and nothing shows where that starts.
    static func runsIntoPrompt(_ code: ScannedCode) -> Bool {
        let text = code.text.bytes
        guard let last = text.last, "$#%".utf8.contains(last) else { return false }
        let path = text.pieces("/").dropFirst(3).joined()
        return last.is("$") || path.contains { $0.is("@") } || (last.is("%") && code.kind == .enrollment)
    }

    /// With a field, a second key, the rest of a login link or its version. Another link is no part of this one.
    private static func goesOn(_ rest: ArraySlice<UInt8>) -> Bool {
        var word = rest.prefix(reach).prefix { !$0.isSpace && !"\"<>|".utf8.contains($0) }
        word = word[..<(word.offset(of: "://") ?? word.endIndex)]
        while word.last?.isPunctuation == true { word.removeLast() }
        let hasField = word.drop { !"?&;".utf8.contains($0) }.contains { $0.is("=") }
        let hasPathAfterUser = word.drop { !$0.is("@") }.contains { $0.is("/") }
        let hasKey = word.dropFirst().prefix(while: \.isHexDigit).count >= 2 * leastHexDigits
        return hasField || hasPathAfterUser || hasKey || word.suffix(2).elementsEqual("/2".utf8)
    }

    /// Another script, a new sentence, a dash or a shell's `&&`. A key in Base64 may hold some of these.
    private static func startsProse(_ rest: ArraySlice<UInt8>) -> Bool {
        var rest = rest
        guard let first = rest.popFirst(), first < 0x80 else { return true }
        guard let second = rest.popFirst(), let third = rest.first, third.isLetter else { return false }
        if first.is(".") { return second != second.asciiLowercased && third == third.asciiLowercased }
        return first == second && (first.is("-") || first.is("&"))
    }

    private static func endsInHexKey(_ link: Bytes) -> Bool {
        link.suffix(leastHexDigits).count(where: \.isHexDigit) == leastHexDigits
    }

    private static func endsInVersion(_ link: Bytes) -> Bool {
        let version = link.reversed().prefix { $0.isDigit || $0.is(".") }
        let before = link.dropLast(version.count)
        return version.first?.isDigit == true
            && (link.contains { $0.is("?") } ? before.suffix(2).elementsEqual("v=".utf8) : before.last?.is("/") == true)
    }

    private static func endsInToken(_ link: Bytes) -> Bool {
        let token = link.reversed().prefix { $0.isLetter || $0.isDigit || $0.is("-") || $0.is("_") }
        return token.count >= leastTokenLength && token.contains(where: \.isDigit)
    }
}
