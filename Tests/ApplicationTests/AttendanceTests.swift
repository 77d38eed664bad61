import Consent
import TestSupport
import Testing

@Suite struct AttendanceTests {
    enum Fact {
        case unattended
        case waived
        case insisting
    }

    private static let rules: [Attendance.Rule] = [.unlessUnattended, .unlessWaived, .always]

    /// Each row has the facts of a run, and the rules under which it asks.
    @Test(
        arguments: [
            ([], rules),
            ([.unattended], [.unlessWaived, .always]),
            ([.waived], [.always]),
            ([.unattended, .waived], [.always]),
            ([.insisting], rules),
            ([.insisting, .unattended], rules),
            ([.insisting, .waived], rules),
            ([.insisting, .unattended, .waived], rules),
        ] as [([Fact], [Attendance.Rule])])
    func theConsentRule(facts: [Fact], asking: [Attendance.Rule]) throws {
        var attendance = Attendance()
        attendance.isUnattended = facts.contains(.unattended)
        attendance.isWaived = facts.contains(.waived)
        attendance.insistsOnAsking = facts.contains(.insisting)
        #expect(try Self.rules.filter { try attendance.asks(under: $0) } == asking)

        // A question that cannot be asked is a failure, never a yes.
        for obstacle in [Attendance.Obstacle.noTerminal, .forbidden] {
            attendance.obstacle = obstacle
            #expect(
                Self.rules.filter { rule in failure { try attendance.asks(under: rule) } == .inputRequired } == asking)
        }
    }

    @Test func howACodeCameDecidesWhetherAScriptIsAsked() throws {
        let arrivals: [Arrival] = [.named, .pasted, .found, .watched, .clicked]
        var attendance = Attendance.shell
        attendance.isUnattended = true
        #expect(try arrivals.map(attendance.asks(about:)) == [false, true, true, true, true])
        #expect(try arrivals.map(attendance.asksBeforeContact) == [false, false, false, true, true])
        attendance.isWaived = true
        #expect(try arrivals.map(attendance.asks(about:)) == [false, false, false, true, true])
        #expect(try arrivals.map(attendance.asksBeforeContact) == [false, false, false, true, true])
        attendance.takesCodesFromAnywhere = true
        #expect(try arrivals.allSatisfy { try attendance.asksBeforeContact($0) })
    }

    @Test func aFrontEndThatSetsNothingAsksEverything() throws {
        #expect(try Self.rules.allSatisfy { try Attendance().asks(under: $0) })
    }
}
