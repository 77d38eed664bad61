import Failures
import TestSupport
import Testing
import TiqrClient

@testable import Flows

@Suite struct AccountGateTests {
    private struct Refusal: CodedError {
        let code: FailureCode
    }

    private let store: TestKeystore
    private let gate = AccountGate()

    init() throws { store = try TestKeystore() }

    private func login(_ user: String) throws -> PreparedLogin {
        let client = TiqrClient(keystore: store.keystore, http: FakeServer(), wire: Wire())
        let link = try loginLink("\(user)@idp")
        let candidates = try client.candidates(for: link)
        return try client.prepare(link, as: candidates.choices[0], isNamed: false, among: candidates)
    }

    private func fail(_ login: PreparedLogin, with code: FailureCode) {
        #expect(throws: Refusal.self) { try gate.pass(login) { () throws -> Int in throw Refusal(code: code) } }
    }

    @Test(arguments: [FailureCode.invalidResponse, .refused])
    func aRefusedPINStopsThatAccountOnly(code: FailureCode) throws {
        try store.enroll(at: FakeServer(), pin: "1234")
        try store.add("bob")
        let (ann, bob) = try (login("ann"), login("bob"))
        fail(ann, with: code)
        var wasSent = false
        #expect(failure { try gate.pass(ann) { wasSent = true } } == code)
        #expect(!wasSent)
        #expect(failure { try gate.check(bob) } == nil)
    }

    @Test(arguments: [FailureCode.timeout, .invalidChallenge])
    func aFailureThatIsNotAboutThePINStopsNothing(code: FailureCode) throws {
        try store.enroll(at: FakeServer(), pin: "1234")
        let ann = try login("ann")
        fail(ann, with: code)
        #expect(try gate.pass(ann) { "sent" } == "sent")
    }

    @Test func anAccountWithoutAPINGoesOnToItsNextSecret() throws {
        try store.add("ann")
        try store.add("ann", secret: [9], replacing: true)
        let ann = try login("ann")
        fail(ann, with: .invalidResponse)
        #expect(try gate.pass(ann) { "sent" } == "sent")
    }
}
