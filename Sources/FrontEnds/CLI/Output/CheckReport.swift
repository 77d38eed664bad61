import Conformance
import JSONCoding
import SafeText
import Wording

/// What `check` prints: a row as each result comes, and then the findings.
struct CheckReport {
    private static let nameWidth: Int = Check.allCases.map(\.rawValue.count).max() ?? 0

    let run: ServerCheck
    private let console: Console
    private let hints: RepeatHints

    init(of run: ServerCheck, on console: Console, hints: RepeatHints) {
        self.run = run
        self.console = console
        self.hints = hints
    }

    /// A finding comes before what has ended the run, and that before the checks which it kept from being made.
    var failure: Failure? {
        let hasFinding = !run.checks(with: .finding).isEmpty
        if let ending = run.ending, !hasFinding { return Failure(ending) }
        return run.objections.map {
            Failure(
                .checkFailed, $0,
                hint: hasFinding
                    ? "each finding says how to repeat it" : "each check says why; named users may need --reset-command"
            )
        }
    }

    func detail(of result: CheckResult) -> DisplayText { result.detail(repeatedBy: hints[result.check]) }

    func showRow(_ result: CheckResult) throws {
        if case .skipped(.notChosen) = result.verdict { return }
        if case .skipped(.runEnded) = result.verdict { return }
        guard !console.isQuiet || result.flaw != nil || run.objection(to: result) != nil else { return }
        let start = heading(of: result, width: Self.nameWidth) + "  "
        try show(start + console.output.flowed(result.headline, indent: start.width))
    }

    /// Throws if the run fails.
    func conclude() throws {
        for result in run.results {
            guard let finding = result.finding(repeatedBy: hints[result.check]) else { continue }
            let facts = console.output.list(finding.facts, indent: "  ")
            try show("\n" + heading(of: result, width: 0) + "\n" + facts + "\n  " + finding.repeatLine)
        }
        if !console.isQuiet { try show("\n" + totals) }
        let members: JSONObject = ["checks": run.results.map(json)]
        guard var failure else { return try console.result(members, text: nil) }
        if let ending = run.ending, failure.code == .checkFailed {
            console.warn("the run ended early: \(Explanation(ending).message)")
        }
        failure.siblings = failure.siblings + members
        throw failure
    }

    private var totals: DisplayText {
        func count(_ status: CheckResult.Status) -> Int { run.results.count { $0.status == status } }
        let counts: DisplayText =
            "\(count(.pass)) passed, \(count(.warn)) warned, \(count(.fail)) failed, \(count(.skip)) skipped"
        let isBlind = !run.hasMadeNone && !run.results.contains(where: \.sawBrowser)
        return isBlind ? counts + "\n" + "Only the replies were judged, and not who was logged in." : counts
    }

    private func heading(of result: CheckResult, width: Int) -> DisplayText {
        let tone: Palette.Tone =
            switch result.status {
            case _ where run.objection(to: result) != nil: .bad
            case .pass: .good
            case .warn, .fail: .warning
            case .skip: .faint
            }
        let name = DisplayText(trusted: result.check.rawValue).padded(to: width)
        return console.output.paint(DisplayText(trusted: result.status.rawValue), tone) + "  " + name
    }

    private func show(_ text: DisplayText) throws { if !console.isJSON { try console.result([:], text: text) } }

    private func json(of result: CheckResult) -> JSONObject {
        let common: JSONObject = [
            "name": result.check.rawValue, "status": result.status.rawValue,
            "detail": detail(of: result).english.description,
            "ground": result.check.ground.rawValue, "sawBrowser": result.sawBrowser, "known": result.isKnown,
            "failsRun": run.objection(to: result) != nil,
        ]
        if let skip = result.skip { return common + ["skipped": skip.kind.rawValue] }
        guard let finding = result.finding(repeatedBy: hints[result.check]) else { return common }
        return common + [
            "sent": finding.sent.english.description, "received": finding.received.english.description,
            "why": finding.why.english.description, "repeat": finding.howToRepeat.english.description,
        ]
    }
}
