import Keystore
import POSIX
import TestSupport
import Testing
import TiqrClient

@Suite struct SecretLineTests {
    private let old: Record
    private var new: Record

    init() throws {
        old = try record("old", at: 1)
        new = try record("new", at: 2, isConfirmed: false, replacing: [old])
    }

    /// The order that the next run finds, which has only the records to go by.
    private func order(_ line: SecretLine) -> [String] { SecretLine(line.records.reversed()).records.map(\.name) }

    @Test func turnOutranksReplacementWhichOutranksTheClock() throws {
        #expect(order(SecretLine([old, try record("later", at: 2)])) == ["later", "old"])
        let successor = try record("successor", at: 0, replacing: [old])
        #expect(order(SecretLine([old, successor])) == ["successor", "old"])
        var promoted = old
        promoted.standing.turn = 1
        #expect(order(SecretLine([promoted, successor])) == ["old", "successor"])
    }

    @Test func refusedSecretsTakeTurns() {
        var line = SecretLine([old, new])
        line.refuse(new.id, sentAt: .now, stepsBack: true)
        #expect(order(line) == ["old", "new"])
        line.refuse(old.id, sentAt: .now, stepsBack: true)
        #expect(order(line) == ["new", "old"])
    }

    @Test(arguments: [false, true])
    func anAcceptedEnrollmentDisplacesButDeletesNothing(wasOverlapped: Bool) {
        var line = SecretLine([old, new])
        line.accept(new.id, wasOverlapped: wasOverlapped)
        #expect(order(line) == ["new", "old"])
        #expect(line.listed.map(\.name) == ["new"])
        #expect(line[new.id]?.isConfirmed == true)
        #expect(line[new.id]?.standing.isInDoubt == wasOverlapped)
    }

    @Test func aLoginDeletesWhatItsSecretSuperseded() {
        var line = SecretLine([old, new])
        line.prove(new.id, sentAt: Timestamp(seconds: 3))
        #expect(order(line) == ["new"])
    }

    @Test func aLoginKeepsALaterSecretThatTheServerMayYetTake() {
        var line = SecretLine([old, new])
        line.prove(old.id, sentAt: Timestamp(seconds: 3))
        #expect(order(line) == ["old", "new"])
        #expect(line.listed.count == 2)
    }

    @Test(arguments: [(99, ["newest", "new"]), (100, ["newest"])])
    mutating func aSecretOutlivesALoginWhileItIsOnItsWay(seconds: Int, left: [String]) throws {
        new.standing.onItsWayUntil = Timestamp(seconds: 100)
        let newest = try record("newest", at: 3, replacing: [new])
        var line = SecretLine([new, newest])
        line.prove(newest.id, sentAt: Timestamp(seconds: seconds))
        #expect(order(line) == left)
        #expect(line.listed.map(\.id) == [newest.id])
    }

    @Test func aDisplacedSecretThatLogsInReturnsUnderTheListedName() {
        var line = SecretLine([old, new])
        line.accept(new.id, wasOverlapped: false)
        line.prove(old.id, sentAt: Timestamp(seconds: 3))
        #expect(line.records.map(\.id) == [old.id])
        #expect(line.listed.map(\.name) == ["new"])
    }

    @Test func displacedSecretsGoWithTheLastListedOne() throws {
        let store = try TestKeystore()
        try store.keystore.write { records in
            for record in [old, new] { try records.putFirst(record, secret: secret("s")) }
            try records.changeLine(of: "account") { $0.accept(new.id, wasOverlapped: false) }
        }
        #expect(failure { try store.keystore.write { try $0.remove(listed: old.id) } } == .unknownIdentity)
        try store.keystore.write { try $0.remove(listed: new.id) }
        #expect(try store.records().isEmpty)
    }
}
