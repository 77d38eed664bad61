import Consent
import Testing

@Suite struct PageTests {
    @Test(arguments: [
        ("https://idp.example.org", true, "text/html", nil), ("https://idp.example.org", false, "text/html", .inFrame),
        ("https://idp.example.org", true, "image/svg+xml", .notHTML),
        ("https://idp.example.org", true, "text/plain", .notHTML),
        ("null", true, "text/html", .opaque), ("file://", true, "text/html", .opaque),
        ("", true, "text/html", Page.Flaw?.some(.opaque)),
    ])
    func onlyAWebPageOfItsOwnMayShowACode(origin: String, isTopFrame: Bool, contentType: String, flaw: Page.Flaw?) {
        #expect(Page(origin: origin, isTopFrame: isTopFrame, contentType: contentType).flaw == flaw)
    }

    @Test func aPagesCodeIsAlwaysAQuestion() throws {
        var script = Attendance()
        (script.isUnattended, script.isWaived, script.insistsOnAsking) = (true, true, false)
        #expect(try script.asks(about: .shown(Page(origin: "https://idp", isTopFrame: true, contentType: "text/html"))))
    }
}
