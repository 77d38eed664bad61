import Encodings
import JSONCoding
import SafeText
import TestSupport
import Testing

@Suite struct EncodingTests {
    @Test func jsonKeepsOrderDigitsAndBytes() throws {
        let text = #"{"b":[1.5,12345678901234567890123,true,null],"a":"\u001b\u202e😀\n","é":1,"e\#u{301}":2}"#
        let document = try JSON(parsing: text.bytes)
        #expect(document.jsonBytes == text.bytes)
        #expect(document["é"].integer == 1 && document["e\u{301}"].integer == 2)
        #expect(try JSON(parsing: #""\ud83d\ude00""#.bytes).string == "😀")
    }

    @Test(arguments: [
        "", "{", "[1,,2]", "01", "1.", "+1", "tru", "\"\\ud800\"", "\"\\x\"", "\"\n\"", "{\"a\" 1}", "1 2", "\"\\u12",
    ])
    func jsonRefuses(text: String) {
        #expect(throws: MalformedJSON.self) { try JSON(parsing: text.bytes) }
    }

    @Test func jsonDepthIsLimited() throws {
        func nested(_ depth: Int) -> Bytes {
            (String(repeating: "[", count: depth) + String(repeating: "]", count: depth)).bytes
        }
        #expect(try JSON(parsing: nested(512)).array?.count == 1)
        #expect(throws: MalformedJSON.self) { try JSON(parsing: nested(513)) }
        let manyDeepValues = nested(512)[..<511] + Array(repeating: "0", count: 1000).joined(separator: ",").bytes
        #expect(throws: MalformedJSON.self) { try JSON(parsing: Bytes(manyDeepValues) + nested(511)[511...]) }
    }

    @Test(arguments: zip(["", "f", "fo", "foo", "foobar"], ["", "Zg==", "Zm8=", "Zm9v", "Zm9vYmFy"]))
    func base64(plain: String, encoded: String) {
        #expect(Base64.encode(plain.bytes) == encoded)
    }

    @Test func encodingsRoundTrip() throws {
        var random = SeededRandom(seed: 2)
        for _ in 0..<300 {
            let (bytes, text) = (random.bytes(upTo: 40), random.awkwardText())
            #expect(Hex.decode(Hex.encode(bytes).utf8) == bytes)
            #expect(Base64.decode(Base64.encode(bytes)) == bytes && Base64.decode(Base64.encodeURL(bytes)) == bytes)
            #expect(Form.decode(Form.encode([("name", text)]).bytes[...])["name"]?.bytes == text.bytes)
            #expect(try JSON(parsing: text.jsonBytes).string?.bytes == text.bytes)
        }
    }

    @Test func fieldsGoAfterTheQueryAndBeforeTheFragment() {
        #expect(Form.adding("b=2", to: "app://done") == "app://done?b=2")
        #expect(Form.adding("b=2", to: "app://done?a=1#top") == "app://done?a=1&b=2#top")
        #expect(Form.adding("b=2", to: "app://done#why?") == "app://done?b=2#why?")
    }

    @Test func interpolatedTextIsCleaned() {
        let name = "a\u{1b}[2J\u{9b}\u{202e}\u{2028}b\nc"
        let shown: DisplayText = "\u{1b}[1m\(name)"
        #expect(shown.description == "\u{1b}[1ma[2Jb c")
        #expect(DisplayText(untrusted: "ééééé", limit: 3).description == "ééé...")
    }

    @Test func widths() {
        let text: DisplayText = "田中e\u{301} example"
        #expect(text.width == 13)
        #expect(text.clipped(to: 6).description == "田...")
        #expect(text.clippedAtStart(to: 10).description == "...example")
        #expect(text.wrapped(to: 5).map(\.description) == ["田中e\u{301}", "examp", "le"])
    }
}
