import Consent
import Flows
import TestSupport
import Testing

@Suite struct EnrollmentFlowTests {
    private let store: TestKeystore
    private let server = FakeServer()
    private var request = EnrollmentFlow.Request(.named)

    init() throws { store = try TestKeystore() }

    private func start(_ attendance: Attendance = .inPerson, at origin: String = FakeServer.origin) throws -> Walk<
        EnrollmentFlow.Outcome
    > {
        let flows = Flows(access: store.access, http: server, attendance: attendance)
        let link = try enrollmentLink(at: origin)
        let flow = try EnrollmentFlow.prepare(request, for: link, flows: flows) { [store] in .done(store.keystore) }
        return try Walk(flow.then { $0.start(link) })
    }

    @Test mutating func aLinkFromAnywhereTakesOneYesToSpendAndOneToEnroll() throws {
        request.arrival = .clicked
        let walk = try start()
        #expect(server.requests.isEmpty)
        try walk.pass("ask contact")
        #expect(server.requests == ["/metadata"])
        #expect(try store.records().isEmpty)
        try walk.pass("ask enroll")
        #expect(walk.outcome?.identity.record.isConfirmed == true)
        #expect(try store.secrets() == [server.secret])
    }

    @Test func noLinkIsSpentInVain() {
        var nobody = Attendance.shell
        nobody.obstacle = .noTerminal
        #expect(failure { try start(nobody) } == .inputRequired)
        #expect(failure { try start(at: "http://idp.example.org") } == .insecureURL)
        #expect(server.requests.isEmpty)
    }

    @Test func noWaiverCoversAReplacement() throws {
        try store.add("ann")
        #expect(failure { try start(.script) } == .alreadyEnrolled)
        var waived = Attendance.shell
        waived.isWaived = true
        #expect(try start(waived).stop == "ask enroll")
    }

    @Test mutating func aScriptReplacesIfItSaysSoAndTheOldSecretStays() throws {
        try store.add("ann")
        request.choices.replaces = true
        try start(.script).pass("mention enroll")
        #expect(try store.secrets() == [server.secret, countingKey])
        #expect(try store.records().map(\.standing.isDisplaced) == [false, true])
    }

    @Test func aPINIsSetAtTheQuestionAndNotDroppedSilently() throws {
        let first = try start(.shell)
        try first.answer("ask enroll", with: .setPIN)
        try first.answer("enter enrollmentPIN", typing: "1234")
        try first.pass("ask enroll")
        #expect(first.outcome?.identity.hasPIN == true)
        #expect(try store.secrets() != [server.secret])

        let second = try start(.shell)
        try second.pass("ask enroll")
        try second.answer("ask enrollWithoutPIN", with: .no)
        #expect(second.stop == "enter enrollmentPIN")
    }

    @Test mutating func aScriptDropsAPINOnlyIfItSaysSo() throws {
        try store.enroll(at: server, pin: "1234")
        let before = try store.records()
        request.choices.replaces = true
        #expect(failure { try start(.script).pass("mention enroll") } == .inputRequired)
        #expect(try store.records() == before)

        request.pin = .refused
        let walk = try start(.script)
        try walk.pass("mention enroll")
        #expect(walk.outcome?.identity.hasPIN == false)
    }
}
