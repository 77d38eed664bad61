import Consent
import Failures
import Flows
import POSIX
import TestSupport

/// Takes a flow from one stop to the next, as a front end does. Work is done on the way.
final class Walk<Outcome: Sendable> {
    private struct UnexpectedStop: Error {
        let stop: String
    }

    private var step: Step<Outcome>

    init(_ first: Step<Outcome>) throws {
        step = first
        try go(to: first)
    }

    /// What is on the screen, such as "ask logIn" or "enter pin".
    var stop: String {
        switch step {
        case .work(let activity, _): "work \(activity)"
        case .choose(let choice, _): "choose \(caseName(choice))"
        case .ask(let question, _, _): "ask \(caseName(question))"
        case .mention(let question, _): "mention \(caseName(question))"
        case .enter(let request, _): "enter \(caseName(request))"
        case .warn(let caution, _): "warn \(caseName(caution))"
        case .setback(let error, _): "setback \(FailureCode(of: error).rawValue)"
        case .done: "done"
        }
    }

    var outcome: Outcome? { if case .done(let outcome) = step { outcome } else { nil } }
    var setback: (any Error)? { if case .setback(let error, _) = step { error } else { nil } }
    var recoveries: Set<Recovery> { if case .setback(_, let ways) = step { Set(ways.keys) } else { [] } }

    /// Says yes to a question, or passes a mention or a warning.
    func pass(_ expected: String) throws {
        guard stop == expected else { throw UnexpectedStop(stop: stop) }
        switch step {
        case .ask(_, let next, _), .mention(_, let next), .warn(_, let next): try go(to: next())
        default: throw UnexpectedStop(stop: stop)
        }
    }

    func answer(_ expected: String, with answer: Answer) throws {
        guard stop == expected, case .ask(_, _, let others) = step, let next = others[answer] else {
            throw UnexpectedStop(stop: stop)
        }
        try go(to: next())
    }

    func answer(_ expected: String, typing text: String) throws {
        guard stop == expected, case .enter(_, let take) = step else { throw UnexpectedStop(stop: stop) }
        try go(to: take(secret(text)))
    }

    func answer(_ expected: String, picking index: Int) throws {
        guard stop == expected, case .choose(_, let take) = step else { throw UnexpectedStop(stop: stop) }
        try go(to: take(index))
    }

    func recover(from expected: String, by way: Recovery) throws {
        guard stop == expected, case .setback(_, let ways) = step, let next = ways[way] else {
            throw UnexpectedStop(stop: stop)
        }
        try go(to: next())
    }

    private func go(to next: Step<Outcome>) throws {
        step = next
        while case .work(_, let run) = step { step = try run(Cancellation()) }
    }

    private func caseName(_ value: Any) -> String { Mirror(reflecting: value).children.first?.label ?? "\(value)" }
}

extension Attendance {
    /// A script with its own credential file, and no terminal.
    static var script: Attendance {
        var attendance = Attendance()
        attendance.isUnattended = true
        attendance.insistsOnAsking = false
        attendance.obstacle = .noTerminal
        return attendance
    }

    /// A person at a shell.
    static var shell: Attendance {
        var attendance = Attendance()
        attendance.insistsOnAsking = false
        attendance.asksAboutSlips = true
        return attendance
    }
}
