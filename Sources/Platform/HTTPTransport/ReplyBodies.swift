import Encodings

/// What a reply is when it is not the protocol's. None of this makes a reply a success.
extension HTTPResponse {
    private static let phpNoticeKinds: [String] = ["Deprecated", "Notice", "Strict Standards", "Warning"]

    package var isWebPage: Bool { body.trimmed.first?.is("<") == true }

    /// A firewall can stop the server's reply as well as the request, so the server may have acted.
    package var mayBeFromFirewall: Bool { [403, 406].contains(status) && isWebPage }

    /// The host that a redirect leads to. The rest of its URL may work as a password.
    package var redirectHost: String? {
        guard isRedirect, let location = header("location") else { return nil }
        return (try? WebURL(location, relativeTo: url))?.authority
    }

    /// The reply that a PHP script gave after its notices, in HTML or in plain text. Nil if it starts with none.
    package var afterPHPNotices: HTTPResponse? {
        var rest = body.trimmed
        var reply: HTTPResponse?
        while let next = Self.droppingPHPNotice(from: rest) {
            rest = next.trimmed
            reply = self
        }
        reply?.body = Bytes(rest)
        return reply
    }

    /// A notice is the line "KIND: MESSAGE in FILE on line N". In HTML, a `<br />` comes first and KIND is bold.
    private static func droppingPHPNotice(from text: ArraySlice<UInt8>) -> ArraySlice<UInt8>? {
        let lineBreak = "<br />".utf8
        let start = text.starts(with: lineBreak) ? text.dropFirst(lineBreak.count).drop(while: \.isSpace) : text
        let (line, rest) = start.cut(at: "\n")
        let isNotice = phpNoticeKinds.contains { kind in
            ["<b>\(kind)</b>:", "\(kind):", "PHP \(kind):"].contains { line.starts(with: $0.utf8) }
        }
        return isNotice && line.offset(of: " on line ") != nil ? rest ?? [] : nil
    }
}
