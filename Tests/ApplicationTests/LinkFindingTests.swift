import Encodings
import TestSupport
import Testing
import TiqrProtocol

@testable import CodeSources

/// Links as servers make them, and what people and programs do to them.
private struct Generator {
    var random: SeededRandom

    mutating func pick<Element>(_ elements: [Element]) -> Element { elements[random.below(elements.count)] }

    mutating func text(of alphabet: String, count: Int) -> String {
        String((0..<count).map { _ in pick(Array(alphabet)) })
    }

    mutating func hex(_ count: Int) -> String { text(of: "0123456789abcdef", count: count) }

    mutating func host() -> String {
        pick(["idp.example.org", "tiqr.login.university.example", "127.0.0.1:8080", "sa.example.nl"])
    }

    mutating func login() -> String {
        let user = pick(["ann@", "", "b.jansen%40example.org@", "\(hex(8))-\(hex(4))-\(hex(4))-\(hex(4))-\(hex(12))@"])
        let (session, challenge) = (hex(pick([32, 40, 64])), hex(10))
        if random.below(5) == 0 { return "https://app.example.nl/tiqrauth?u=ann&s=\(session)&q=\(challenge)&i=idp&v=2" }
        let tail = pick(["/sp.example.org/2", "/Portal/2", "/Staff%20portal/2", "/sp/2?https://sp.example.org/back"])
        return "tiqrauth://\(user)idp.example.org/\(session)/\(challenge)\(tail)"
    }

    mutating func enrollment() -> String {
        let token = text(of: "ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz0123456789", count: 43)
        let address = pick([
            "https://\(host())/tiqr/metadata?key=\(hex(pick([32, 64])))",
            "https://\(host())/ttype/tiqr?action=metadata&session=\(hex(40))&serial=TiQR\(hex(8).uppercased())",
            "https://\(host())/enrol/\(hex(pick([24, 40, 48])))",
            "https://\(host())/tiqr/metadata?enrollment_key=\(token)7",
        ])
        return random.below(5) == 0
            ? "https://app.example.nl/tiqrenroll/?metadata=\(Form.escape(address))" : "tiqrenroll://\(address)"
    }

    mutating func wrapped(_ link: String) -> String {
        pick([
            link, "Open \(link) on your phone.", "The link is \(link).", "Is it \(link)?", "(see \(link))",
            "\"\(link)\"", "'\(link)'", "\u{201c}\(link)\u{201d}", "<\(link)>", "- \(link)", "> > \(link)", "`\(link)`",
            "**\(link)**", "_\(link)_", "\(link),ann", "See \(link)[1].", "[Log in](\(link))", "<\(link)|Log in>",
            "Log in<\(link)>", "link=\(link)",
            "{\"url\":\"\(link.replacingBytes("/", with: "\\/").replacingBytes("&", with: "\\u0026"))\",\"n\":1}",
            "<p><a href=\"\(link.replacingBytes("&", with: "&amp;"))\">Log in</a></p>",
            "https://safelinks.example.com/?url=\(Form.escape(link))&data=05%7C02&reserved=0",
            "https://www.example.com/url?sa=D&q=\(Form.escape(link))",
        ])
    }

    mutating func surrounded(_ text: String) -> String {
        let before = pick(["", "Hello Ann,\n\n", "$ ssh host\n"])
        let after = pick([
            "", "\n", "\n\nKind regards,\nThe help desk\n", "\nThanks\n", "\n123456\n", "\nuser@host:~$ ",
        ])
        return (before + text + after).replacingBytes("\n", with: pick(["\n", "\r\n"]))
    }

    /// As a terminal or a mail program does it.
    mutating func folded(_ line: String) -> String {
        let width = pick([72, 76, 78, 80, 100, 40 + random.below(90)])
        let margin = pick(["", "", "", "> ", "  "])
        let characters = Array(line)
        let pieces = stride(from: 0, to: characters.count, by: width).map { String(characters[$0...].prefix(width)) }
        return pieces.map { margin + $0 }.joined(separator: "\n")
    }
}

/// What is contacted or answered.
private func values(_ link: TiqrLink) -> [String] {
    switch link {
    case .enrollment(let enrollment): [enrollment.metadataURL]
    case .authentication(let login):
        [login.sessionKey, login.challenge] + (login.serviceSpellings + login.userSpellings).map(\.description)
    }
}

private func found(in text: String) -> [[String]]? {
    try? CodeSource.content(text.bytes).scan().links(of: nil).map(values)
}

@Test func linkIsFoundInWhateverSurroundsIt() throws {
    var generator = Generator(random: SeededRandom(seed: 1))
    for round in 0..<600 {
        let link = round.isMultiple(of: 2) ? generator.login() : generator.enrollment()
        let line = generator.wrapped(link)
        let text = generator.surrounded(line)
        let expected = [values(try TiqrLink(link))]
        let result = found(in: text)
        // Nothing shows whether a key of unusual length goes on after a line of a usual width.
        #expect(result == expected || (result == nil && link.contains("enrol") && line.count >= 60), "\(text)")
    }
}

@Test func foldedLinkIsJoinedOrRefusedButNeverAnotherValue() throws {
    var generator = Generator(random: SeededRandom(seed: 2))
    var refusedLogins = 0
    for round in 0..<2000 {
        let isLogin = round.isMultiple(of: 2)
        let link = isLogin ? generator.login() : generator.enrollment()
        let line = generator.wrapped(link)
        let folded = generator.folded(line)
        let text = generator.surrounded(folded)
        let result = found(in: text)
        #expect(try result == nil || result == [values(TiqrLink(link))], "\(text)")
        if isLogin, result == nil { refusedLogins += 1 }
    }
    #expect(refusedLogins < 50)
}

private let key = "3f9c0a7be1d24c58a6b0f47d19e2c3a5b8d7e6f0a1b2c3d4e5f60718293a4b5c"
private let usualLinks = [
    "tiqrauth://ann@idp.example.org/\(sessionKey)/747d558f3d/sp.example.org/2",
    "https://eduid.nl/tiqrauth/?u=ann&s=\(sessionKey)&q=747d558f3d&i=eduid.nl&v=2",
    "tiqrenroll://https://idp.example.org/tiqr/metadata?key=\(key)",
    "tiqrenroll://https://idp.example.org/ttype/tiqr?action=metadata&session=\(key.prefix(40))&serial=TiQR0001ABCD",
]

private func texts(in text: String) throws -> [String] { try CodeSource.content(text.bytes).scan().codes.map(\.text) }

@Test(arguments: [
    "link,name,day\n%@,ann,2026-01-01", "Open %@--it works once", "Open %@.Then wait", "%@'s fine", "打开%@登录",
    "see %@[1]",
    "[url]%@[/url]", "see %@(once)", "See _%@_, thanks", "~~%@~~,", "&ldquo;%@&rdquo;", "%@&mdash;now", "open %@&&echo",
    #"{'link': '%@\n'}"#, "%@$ ", "\u{1b}]8;;%@\u{1b}\\Log in\u{1b}]8;;\u{1b}\\",
])
func whatStandsRightAgainstALinkIsNoPartOfIt(frame: String) throws {
    for link in usualLinks { #expect(try texts(in: frame.replacingBytes("%@", with: link)) == [link]) }
}

@Test(arguments: [
    "tiqrenroll://https://idp.example.org/m/\(key).json", "tiqrenroll://https://idp.example.org/m?k=\(key),\(key)",
    "tiqrenroll://https://idp.example.org/m/\(key);jsessionid=A1", "tiqrenroll://https://[2001:db8::1]/m?k=\(key)",
    "tiqrenroll://https://idp.example.org/m?k=Zm9vYmFyYmF6cXV4MQ7xY--abc.Def_",
    "tiqrauth://o'brien@idp/\(sessionKey)/747d558f3d/Café(test),Utrecht/2",
    "tiqrauth://ann@idp/\(sessionKey)/747d558f3d/365(test)/2",
    "tiqrauth://uid=12345678,ou=people@idp/\(sessionKey)/747d558f3d/sp",
    "https://eduid.nl/tiqrauth/?u=12345678,ou=people&s=\(sessionKey)&q=747d558f3d&i=eduid.nl",
    "tiqrenroll://https://idp.example.org/t/12345678(a)/m?key=\(key)",
])
func signsInsideALinkStay(link: String) throws { #expect(try texts(in: "Open \(link) now") == [link]) }

@Test func linksInNeighbouringFieldsAreTwo() throws {
    #expect(try texts(in: "1," + usualLinks.joined(separator: ",")) == usualLinks)
}

@Test(arguments: [",1699999999", "$sig", "(a)", "$"])
func enrolmentLinkByItselfIsTakenAsWritten(end: String) throws {
    #expect(try texts(in: usualLinks[2] + end + "\n") == [usualLinks[2] + end])
}

@Test func spaceInANameStaysAtAnyWidth() throws {
    for length in 1...70 {
        let user = String(repeating: "u", count: length)
        let link = "tiqrauth://\(user)@eduID local/\(sessionKey)/747d558f3d/My Service/2"
        #expect(try texts(in: link) == [link])
    }
}

@Test func nextLineOfALogIsNoFold() throws {
    for link in usualLinks + [String(usualLinks[2].dropLast(24)), String(usualLinks[0].dropLast(2))] {
        for next in ["2026-01-01T10:00:00 GET /x", "user=ann", "1/2 done"] {
            #expect(try texts(in: "web-1  | \(link)\nweb-1  | \(next)\n") == [link])
        }
    }
}

@Test func foldedHyperlinkIsOneLink() throws {
    for link in usualLinks {
        let lines = [link.prefix(70), link.dropFirst(70)].map { "\u{1b}]8;;\(link)\u{7}\($0)\u{1b}]8;;\u{7}\n" }
        #expect(try texts(in: lines.joined()) == [link])
    }
}

@Test(arguments: ["ann@box:~$ ", "root@box:/srv# "])
func linkThatRunsIntoAPromptIsRefused(prompt: String) {
    for link in usualLinks { #expect(failure { try texts(in: link + prompt) } == .invalidLink) }
}

@Test func escapesOfPagesAndScriptsAreUndone() throws {
    for link in usualLinks {
        let spellings =
            [("=", "&equals;"), ("=", #"\x3d"#), ("/", #"\\/"#), ("/", #"\\\/"#)].map(link.replacingBytes)
            + ["<WBR>", "<wbr class=a>", "&zwnj;"].map { link.prefix(70) + $0 + link.dropFirst(70) }
            + [Form.escape(link), "q=" + Form.escape(Form.escape(link))].map { "https://out.example.com/?\($0)" }
        let page = "<img src=\"/qr?data=\(Form.escape(link))&amp;size=200\">"
        for spelling in spellings + [page] { #expect(try texts(in: spelling) == [link], "\(spelling)") }
    }
}

@Test(arguments: [("| ", "\n"), ("// ", "\n"), ("app[7]: ", "\n"), ("", "\n\n"), ("", "\r\r\n"), ("", " ")])
func linkIsJoinedAcrossMarginsAndGaps(margin: String, gap: String) throws {
    for link in usualLinks {
        #expect(try texts(in: margin + link.prefix(72) + gap + margin + link.dropFirst(72) + "\n") == [link])
    }
}

@Test func loginLinkIsJoinedWhereverItIsFolded() throws {
    let link = "tiqrauth://ann@idp.example.org/0da1c51c3c3be54441527d4e5bde3710/747d558f3d/sp.example.org/2"
    for width in 12..<link.count {
        let text = "\(link.prefix(width))\n\(link.dropFirst(width))\nThanks\n"
        #expect(try CodeSource.content(text.bytes).scan().codes.map(\.text) == [link], "\(text)")
    }
}

@Test(arguments: ["\nThanks", "\n123456", "\nRegards, Ann", "\ncafe", "\n2026-01-02 12:00"])
func wholeLinkIsNotJoinedToTheNextLine(next: String) throws {
    let key = String(repeating: "3f9c0a7b", count: 8)
    for link in ["tiqrauth://ann@idp/0da1c51c/747d558f3d/sp/2", "tiqrenroll://https://idp.example.org/m?key=\(key)"] {
        #expect(try CodeSource.content((link + next).bytes).scan().codes.map(\.text) == [link])
    }
}

@Test(arguments: ["%@", "<%@>", "\"%@\"", "Hello\n%@\nThanks"])
func rawSpacesStayPartOfALink(frame: String) throws {
    let link = "tiqrauth://ann_realm@org.privacyidea/0da1c51c3c3be54441527d4e5bde3710/1234567890/My Company Login"
    #expect(try CodeSource.content(frame.replacingBytes("%@", with: link).bytes).scan().codes.map(\.text) == [link])
}
