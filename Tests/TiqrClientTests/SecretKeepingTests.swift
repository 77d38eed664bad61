import Encodings
import HTTPTransport
import Keystore
import POSIX
import TestSupport
import Testing
import TiqrClient

/// A secret that the server may hold is never lost, and one that it cannot hold is not kept.
@Suite struct SecretKeepingTests {
    private let store: TestKeystore
    private let server = FakeServer(secret: countingKey)

    init() throws { store = try TestKeystore() }

    private func client(at seconds: Int, _ tampering: Tampering = Tampering()) -> TiqrClient {
        TiqrClient(
            keystore: store.keystore, http: tampering.wrapping(server), wire: Wire(),
            now: { Timestamp(seconds: seconds) })
    }

    private func enroll(at seconds: Int = 0, _ tampering: Tampering = Tampering()) throws {
        let client = client(at: seconds, tampering)
        var choices = EnrollmentChoices()
        choices.replaces = true
        _ = try client.commit(client.prepare(enrollmentLink()), choices: choices)
    }

    private func logIn(at seconds: Int = 0, wrongOnPurpose: Bool = false) throws {
        var tampering = Tampering()
        tampering.sendsWrongResponse = wrongOnPurpose
        let client = client(at: seconds, tampering)
        let candidates = try client.candidates(for: loginLink())
        let login = try client.prepare(loginLink(), as: candidates.choices[0], isNamed: false, among: candidates)
        _ = try client.commit(login, choices: LoginChoices())
    }

    @Test func aSecretIsStoredBeforeItIsSent() async throws {
        try await confirmation { posted in
            server.duringNextPost { [store] () throws in
                #expect(try store.records().map(\.state) == ["unconfirmed"])
                posted()
            }
            try enroll()
        }
        #expect(try store.records().map(\.state) == ["active"])
        #expect(try store.secrets() == [server.secret])
    }

    @Test(
        arguments: [
            (.unreachable, false), (.reply(200, "INVALID_REQUEST"), false), (.reply(404, "<html>"), false),
            (.reply(403, "<html>"), true),
            (.replyLost, true), (.reply(200, "<html>"), true), (.reply(502, "INVALID_REQUEST"), true),
        ] as [(FakeServer.Mishap, Bool)])
    func aFailedEnrollmentIsKeptOnlyIfItMayHaveWorked(mishap: FakeServer.Mishap, isKept: Bool) throws {
        server.spoilNextPost(mishap)
        #expect(failure { try enroll() } != nil)
        #expect(try store.records().map(\.state) == (isKept ? ["unconfirmed"] : []))
    }

    @Test func aLoginConfirmsAnEnrollmentWhoseReplyWasLost() throws {
        server.spoilNextPost(.replyLost)
        #expect(failure { try enroll(at: 10) } == .timeout)
        try logIn(at: 20)
        #expect(try store.records().map(\.state) == ["active"])
        #expect(
            try store.history().map { "\($0.time.seconds) \($0.action) \($0.outcome)" } == [
                "20 login ok", "10 enroll timeout",
            ])
    }

    /// A request may linger for the timeout of 30 seconds, and a minute more.
    @Test(arguments: [(89, 2), (90, 1)])
    func aTimedOutSecretStaysWhileItMayStillArrive(seconds: Int, secretsLeft: Int) throws {
        server.spoilNextPost(.replyLost)
        #expect(failure { try enroll(at: 0) } == .timeout)
        try enroll(at: 1)
        try logIn(at: seconds)
        #expect(try store.records().count == secretsLeft)
    }

    @Test func aRefusedSecretStepsBackAndNothingIsRetried() throws {
        try store.add("ann")
        try store.add("ann", secret: [9], replacing: true)
        #expect(failure { try logIn() } == .invalidResponse)
        #expect(server.requests == ["/login"])
        #expect(try store.secrets() == [countingKey, [9]])
        try logIn()
        #expect(try store.secrets() == [countingKey])
    }

    @Test(arguments: [("00ff", [[0, 255]]), ("not hex", []), ("", [])] as [(String, [Bytes])])
    func aTestersSecretIsKeptOnlyIfTheServerCanHoldIt(text: String, kept: [Bytes]) throws {
        var tampering = Tampering()
        tampering.setFields["secret"] = text
        try enroll(tampering)
        #expect(try store.secrets() == kept)
    }

    @Test func aResponseThatWasWrongOnPurposeCountsForNothing() throws {
        try store.add("ann", secret: [9])
        try store.add("ann", replacing: true)
        #expect(failure { try logIn(wrongOnPurpose: true) } == .invalidResponse)
        server.spoilNextPost(.reply(200, "OK"))
        try logIn(wrongOnPurpose: true)
        #expect(try store.secrets() == [countingKey, [9]])
    }
}
