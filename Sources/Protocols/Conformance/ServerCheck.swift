import HTTPTransport
import POSIX
import TiqrClient

/// One run of the checks against one server. It opens no keystore.
package final class ServerCheck {
    package struct Plan: Sendable {
        /// If no user is named, each check makes up a random one.
        package var users: [String] = []
        package var chosen: Set<Check> = Set(Check.allCases)
        package var waitMilliseconds: Int?

        package init() {}
    }

    package private(set) var results: [CheckResult] = []
    /// What kept the rest of the checks from being made.
    package private(set) var ending: (any Error)?
    private let examiner: Examiner

    package init(_ plan: Plan, links: any LinkSupply, http: any Transport, wire: Wire, tampering: Tampering) {
        examiner = Examiner(plan, links: links, phone: Phone(http: http, wire: wire, tampering: tampering))
    }

    /// Nil when all are done.
    package var upcoming: Check? { Check.allCases.dropFirst(results.count).first }

    package var failed: [Check] { results.filter { $0.status == .fail }.map(\.check) }

    /// Makes the upcoming check.
    package func step() -> CheckResult? {
        guard let check = upcoming else { return nil }
        let clock = Stopwatch()
        results.append(CheckResult(check: check, verdict: verdict(on: check), milliseconds: clock.milliseconds))
        return results.last
    }

    private func verdict(on check: Check) -> CheckResult.Verdict {
        let chosen = examiner.plan.chosen
        let isChosen = chosen.contains(check)
        // The others stand on these two, so a failure of one is reported even if it was not chosen.
        let isFoundation = check == .enroll || (check == .login && chosen.contains(where: \.needsLogin))
        guard isChosen || isFoundation else { return .skipped(.notChosen) }
        guard ending == nil else { return .skipped(.runEnded) }
        if let broken = failed.first(where: { $0 == .enroll || ($0 == .login && check.needsLogin) }) {
            return .skipped(.needs(broken))
        }
        do {
            let verdict = try examiner.examine(check)
            if case .sound = verdict, !isChosen { return .skipped(.notChosen) }
            return verdict
        } catch let skip as Skip {
            return .skipped(skip)
        } catch let broken as PlainPathBroken {
            return isFoundation ? .flawed(broken.exchange, cause: broken.cause) : .skipped(.failed(broken.cause))
        } catch {
            // A server may drop a request that it cannot handle, and still be there for the next.
            if isFoundation || (error is RequestError && !examiner.isServerThere) { ending = error }
            return .skipped(.failed(error))
        }
    }
}
