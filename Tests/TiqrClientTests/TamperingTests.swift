import Encodings
import HTTPTransport
import TestSupport
import Testing
import TiqrClient

@Suite struct TamperingTests {
    private var tampering = Tampering()
    private let url: WebURL

    init() throws { url = try WebURL(FakeServer.origin) }

    private func login() throws -> HTTPRequest {
        try tampering.applied(to: Wire().login(at: url, sessionKey: "ab", user: "a=b &c", response: "123456"))
    }

    private func registration() throws -> HTTPRequest {
        try tampering.applied(to: Wire().registration(of: secret("key"), at: url))
    }

    private func form(of request: HTTPRequest) -> String? { request.body?.read { String(lossy: $0) } }

    @Test mutating func onlyTheNamedFieldsChange() throws {
        tampering.omittedFields = ["notificationType", "notificationAddress"]
        tampering.setFields = ["language": "n&l", "extra": "1"]
        let start = "operation=login&language=n%26l&sessionKey=ab&userId=a%3Db+%26c&extra=1&response="
        #expect(try form(of: login()) == start + "123456")
        #expect(try login().maskedBody == start + "***")
    }

    @Test mutating func aSecretStaysGuardedAndMasked() throws {
        tampering.omittedFields = ["language", "notificationType", "notificationAddress"]
        let request = try registration()
        #expect(form(of: request) == "operation=register&secret=6b6579")
        #expect(request.maskedBody == "operation=register&secret=***")
        if case .plain = request.body { Issue.record("the secret has left guarded memory") }
        tampering.setFields["secret"] = "ABCD"
        #expect(try registration().maskedBody == "operation=register&secret=***")
    }

    /// It gives away all but one digit of the right one.
    @Test mutating func aWrongResponseIsMaskedToo() throws {
        tampering.sendsWrongResponse = true
        let request = try login()
        #expect(form(of: request)?.hasSuffix("&response=123450") == true)
        #expect(request.maskedBody?.hasSuffix("&response=***") == true)
        #expect(request.maskReply("got 123450, not 123456".bytes) == "got ***, not ***")
    }
}
