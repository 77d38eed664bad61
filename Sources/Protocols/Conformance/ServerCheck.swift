import Failures
import HTTPTransport
import POSIX
import TiqrClient

/// One run of the checks against one server. It opens no keystore.
package final class ServerCheck {
    package struct Plan: Sendable {
        /// If no user is named, each request that could count against one gets a random one.
        package var users: [String] = []
        package var chosen: Set<Check> = Set(Check.allCases)
        /// The findings that are expected.
        package var known: Set<Check> = []
        /// Whether a warning fails the run.
        package var isStrict: Bool = false
        package var canReset: Bool = false
        package var rounds: Int = 30
        package var waitMilliseconds: Int?

        package init() {}
    }

    /// Why a result fails the run.
    package enum Objection: CaseIterable, Sendable {
        case finding
        case notMade
        /// It is listed as known, and was not found.
        case stale
    }

    package private(set) var results: [CheckResult] = []
    /// What kept the rest of the checks from being made.
    package private(set) var ending: (any Error)?
    private let examiner: Examiner

    package init(_ plan: Plan, web: any WebSide, http: any Transport, wire: Wire, tampering: Tampering) {
        examiner = Examiner(plan, web: web, phone: Phone(http: http, wire: wire, tampering: tampering))
    }

    /// Nil when all are done.
    package var upcoming: Check? { Check.allCases.dropFirst(results.count).first }

    /// Such a run fails, since it has shown nothing.
    package var hasMadeNone: Bool { results.allSatisfy { $0.status == .skip } }

    package func objection(to result: CheckResult) -> Objection? {
        if result.skip?.kind == .notMade { return .notMade }
        if result.skip?.kind == .notChosen || result.skip?.kind == .needsOption { return nil }
        guard result.flaw != nil else { return result.isKnown ? .stale : nil }
        return !result.isKnown && (result.status == .fail || examiner.plan.isStrict) ? .finding : nil
    }

    package func checks(with objection: Objection) -> [Check] {
        results.filter { self.objection(to: $0) == objection }.map(\.check)
    }

    /// Makes the upcoming check.
    package func step() -> CheckResult? {
        guard let check = upcoming else { return nil }
        let (clock, looks) = (Stopwatch(), examiner.looks)
        let verdict = verdict(on: check)
        results.append(
            CheckResult(
                check: check, verdict: verdict, isKnown: examiner.plan.known.contains(check),
                sawBrowser: examiner.looks > looks, milliseconds: clock.milliseconds))
        return results.last
    }

    private func verdict(on check: Check) -> CheckResult.Verdict {
        let chosen = examiner.plan.chosen
        let isChosen = chosen.contains(check)
        // The others stand on these two, so a failure of one is reported even if it was not chosen.
        let isFoundation = check == .enroll || (check == .login && chosen.contains(where: \.needsLogin))
        guard isChosen || isFoundation else { return .skipped(.notChosen) }
        if let obstacle = obstacle(to: check) { return .skipped(obstacle) }
        do {
            let verdict = try examiner.examine(check)
            return isChosen ? verdict : .skipped(.notChosen)
        } catch let flaw as Flaw {
            return .flawed(flaw)
        } catch let skip as Skip {
            return .skipped(skip)
        } catch let broken as PlainPathBroken {
            return isFoundation ? .flawed(Flaw(broken.exchange, broken.cause)) : .skipped(.failed(broken.cause))
        } catch {
            if isFoundation || isFatal(error) { ending = error }
            return .skipped(.failed(error))
        }
    }

    private func obstacle(to check: Check) -> Skip? {
        guard ending == nil else { return .runEnded }
        let broken = results.first { result in
            (result.check == .enroll || (result.check == .login && check.needsLogin))
                && (result.flaw != nil || result.skip?.kind == .notMade)
        }
        return broken.map { .needs($0.check) }
    }

    /// A server may drop a request that it cannot handle, and still be there for the next. A hang would cost every check its time.
    private func isFatal(_ error: any Error) -> Bool {
        guard let request = error as? RequestError else { return FailureCode(of: error) == .timeout }
        return [.timeout, .replyTooLarge].contains(request.cause) || !examiner.isServerThere
    }
}
