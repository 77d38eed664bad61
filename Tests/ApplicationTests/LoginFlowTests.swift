import Consent
import Flows
import TestSupport
import Testing
import TiqrClient

@Suite struct LoginFlowTests {
    private let store: TestKeystore
    private let server = FakeServer(secret: countingKey)
    private var request = LoginFlow.Request(.named)

    init() throws { store = try TestKeystore() }

    private func flow(_ attendance: Attendance) throws -> LoginFlow {
        try LoginFlow(
            request, in: store.keystore, flows: Flows(access: store.access, http: server, attendance: attendance))
    }

    private func start(_ attendance: Attendance = .inPerson, as account: String = "ann@idp") throws -> Walk<
        LoginFlow.Outcome
    > {
        try Walk(flow(attendance).start(loginLink(account)))
    }

    @Test func nothingIsSentBeforeTheYes() throws {
        try store.add("ann")
        let walk = try start()
        #expect(server.requests.isEmpty)
        try walk.pass("ask logIn")
        #expect(walk.acceptedUser == "ann")
        #expect(server.requests == ["/login"])
    }

    @Test mutating func aScriptIsNotAskedUnlessAnythingCouldHaveSentTheLink() throws {
        try store.add("ann")
        let walk = try start(.script)
        try walk.pass("mention logIn")
        #expect(walk.acceptedUser == "ann")
        request.arrival = .clicked
        #expect(failure { try start(.script) } == .inputRequired)
    }

    @Test func severalIdentitiesAreAChoiceForAPersonOnly() throws {
        try store.add("ann")
        try store.add("bob")
        #expect(failure { try start(.script, as: "idp") } == .ambiguousIdentity)
        let walk = try start(as: "idp")
        try walk.answer("choose identity", picking: 0)
        try walk.pass("ask logIn")
        #expect(walk.acceptedUser == "ann")
    }

    @Test func aDamagedRecordThatMayFitIsAWarningAndAChoice() throws {
        try store.add("ann")
        try store.damage(store.add("ann", at: "https://other.example.org"))
        let walk = try start()
        try walk.pass("warn damagedRecordMayFit")
        #expect(walk.stop == "choose identity")
        #expect(failure { try start(.script).pass("warn damagedRecordMayFit") } == .ambiguousIdentity)
    }

    @Test mutating func aPlainHTTPIdentityAnswersOfflineOnly() throws {
        try store.add("ann", at: "http://idp.example.org")
        let refused = try start()
        try refused.recover(from: "setback insecure_url", by: .offline)
        try refused.pass("ask showResponse")
        #expect(refused.response == FakeServer.response)

        request.isOffline = true
        let offline = try start()
        try offline.pass("ask showResponse")
        #expect(offline.response == FakeServer.response)
        #expect(server.requests.isEmpty)
    }

    @Test func anUnreachableServerLeavesTheOfflineResponse() throws {
        try store.add("ann")
        server.spoilNextPost(.unreachable)
        let walk = try start()
        try walk.pass("ask logIn")
        try walk.recover(from: "setback unreachable", by: .offline)
        #expect(walk.response == FakeServer.response)
    }

    @Test func theOtherSecretIsAQuestionOfItsOwn() throws {
        try store.add("ann")
        try store.add("ann", secret: [9], replacing: true)
        let walk = try start()
        try walk.answer("ask logIn", with: .otherSecret)
        try walk.pass("ask logIn")
        #expect(walk.acceptedUser == "ann")
    }

    @Test(arguments: [("1234", " 1234 "), ("1234 ", "1234"), ("1234\t", "1234\t")])
    func spaceAroundAPINDoesNotCount(chosen: String, given: String) throws {
        try store.enroll(at: server, pin: chosen)
        let walk = try start()
        try walk.pass("ask logIn")
        try walk.answer("enter pin", typing: given)
        #expect(walk.acceptedUser == "ann")
    }

    @Test func aSecretThatWasRefusedIsNotAdvised() throws {
        try store.add("ann", secret: [1])
        try store.add("ann", secret: [2], replacing: true)
        let advice = try (0..<3).map { _ in
            let walk = try start()
            try walk.pass("ask logIn")
            guard case LoginError.refused(let refusal)? = walk.setback else { return "accepted" }
            return refusal.suspect == nil && refusal.untriedRival == nil ? "none" : "another secret"
        }
        #expect(advice == ["another secret", "none", "none"])
    }

    @Test func aWrongPINCanBeTriedAgain() throws {
        try store.enroll(at: server, pin: "1234")
        let walk = try start()
        try walk.pass("ask logIn")
        try walk.answer("enter pin", typing: "0000")
        #expect(walk.recoveries == [.tryAgain])
        try walk.recover(from: "setback invalid_response", by: .tryAgain)
        try walk.answer("enter pin", typing: "1234")
        #expect(walk.acceptedUser == "ann")
    }

    @Test mutating func aBatchSpendsOneAttemptOnAWrongPIN() throws {
        try store.enroll(at: server, pin: "1234")
        request.isOneOfMany = true
        let batch = try flow(.script)
        let first = try Walk(batch.start(loginLink()))
        try first.pass("mention logIn")
        try first.answer("enter pin", typing: "0000")
        #expect(first.stop == "setback invalid_response" && first.recoveries.isEmpty)
        #expect(throws: RefusedEarlier.self) { try Walk(batch.start(loginLink())) }
        #expect(server.requests == ["/metadata", "/enroll", "/login"])
    }
}

extension Walk<LoginFlow.Outcome> {
    fileprivate var acceptedUser: String? {
        if case .accepted(let success, _) = outcome { success.identity.user.description } else { nil }
    }

    fileprivate var response: String? { if case .response(let digits, _, _) = outcome { digits } else { nil } }
}
