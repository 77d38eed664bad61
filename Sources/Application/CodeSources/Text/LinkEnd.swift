import Encodings

/// Finds where a link ends when other text touches it, as in `LINK,ann` or `LINK[1]`.
///
/// A link may hold the same signs. So a sign ends it only if the link looks complete before the sign, and what follows
/// does not look like more of it.
struct LinkEnd {
    /// How many bytes are looked at, before a sign and after it.
    static let reach: Int = 200

    private static let separators: [String] = [",", ";", "'", "(", "[", #"\n"#, #"\r"#, #"\t"#, "**", "$ "]
    private static let leastHexDigits: Int = 8
    private static let leastTokenLength: Int = 20

    /// Whether the text is one word, as a script gives a link. Then `KEY,ann` is cut at the comma, but `KEY(a)` and
    /// `KEY,1699999999` are taken as written.
    let isWholeText: Bool

    func lies(after link: @autoclosure () -> Bytes, before rest: ArraySlice<UInt8>) -> Bool {
        guard let first = rest.first, !first.isLetter, !first.isDigit else { return false }
        let isSeparator = Self.separators.contains { $0.utf8.first == first && rest.starts(with: $0.utf8) }
        guard isSeparator || Self.startsProse(rest) else { return false }
        let link = link()
        // A token in Base64 may hold what looks like prose, such as `--abc`, so only a separator ends one.
        let endsInKey = Self.endsInHexKey(link) || (isSeparator && Self.endsInToken(link))
        let isCommaAndWord = first.is(",") && rest.dropFirst().prefix(2).allSatisfy(\.isLetter)
        let looksComplete = Self.endsInVersion(link) || (endsInKey && (!isWholeText || isCommaAndWord))
        return looksComplete && !Self.isMoreOfTheLink(rest)
    }

    private static func isMoreOfTheLink(_ rest: ArraySlice<UInt8>) -> Bool {
        var word = rest.prefix(reach).prefix { !$0.isSpace && !"\"<>|".utf8.contains($0) }
        // What follows `://` belongs to the next link.
        word = word[..<(word.offset(of: "://") ?? word.endIndex)]
        while word.last?.isPunctuation == true { word.removeLast() }
        // `;jsessionid=A1`
        let hasField = word.drop { !"?&;".utf8.contains($0) }.contains { $0.is("=") }
        // `,ou=people@idp/0da1c51c`
        let hasPathAfterUser = word.drop { !$0.is("@") }.contains { $0.is("/") }
        // `,3f9c0a7be1d24c58`
        let hasSecondKey = word.dropFirst().prefix(while: \.isHexDigit).count >= 2 * leastHexDigits
        // `(test)/2`
        let hasVersion = word.suffix(2).elementsEqual("/2".utf8)
        return hasField || hasPathAfterUser || hasSecondKey || hasVersion
    }

    /// As `登录`, `.Then`, `--it` and `&&echo` do.
    private static func startsProse(_ rest: ArraySlice<UInt8>) -> Bool {
        var rest = rest
        guard let first = rest.popFirst(), first < 0x80 else { return true }
        guard let second = rest.popFirst(), let third = rest.first, third.isLetter else { return false }
        if first.is(".") { return second != second.asciiLowercased && third == third.asciiLowercased }
        return first == second && (first.is("-") || first.is("&"))
    }

    /// `…key=3f9c0a7b`
    private static func endsInHexKey(_ link: Bytes) -> Bool {
        link.suffix(leastHexDigits).count(where: \.isHexDigit) == leastHexDigits
    }

    /// `…/sp/2`, or in a query `…&v=2`
    private static func endsInVersion(_ link: Bytes) -> Bool {
        let version = link.reversed().prefix { $0.isDigit || $0.is(".") }
        let before = link.dropLast(version.count)
        return version.first?.isDigit == true
            && (link.contains { $0.is("?") } ? before.suffix(2).elementsEqual("v=".utf8) : before.last?.is("/") == true)
    }

    /// `…key=Zm9vYmFyYmF6cXV4MQ7xY`
    private static func endsInToken(_ link: Bytes) -> Bool {
        let token = link.reversed().prefix { $0.isLetter || $0.isDigit || $0.is("-") || $0.is("_") }
        return token.count >= leastTokenLength && token.contains(where: \.isDigit)
    }
}

extension ScannedCode {
    /// As in `LINKann@box:~$`. A shell prints its prompt right after output that has no line end, and nothing shows
    /// where the link stops.
    var runsIntoPrompt: Bool {
        let link = text.bytes
        guard let last = link.last, "$#%".utf8.contains(last) else { return false }
        let path = link.pieces("/").dropFirst(3).joined()
        return last.is("$") || path.contains { $0.is("@") } || (last.is("%") && kind == .enrollment)
    }
}
