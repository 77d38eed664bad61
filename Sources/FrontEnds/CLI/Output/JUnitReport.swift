import Conformance
import Encodings
import POSIX
import SafeText
import Wording

/// The results of `check` as CI services read them, valid for Ant's schema and Jenkins's. It is red exactly if the run is.
///
/// JUnit knows no warning, so that is a pass, with a line in the suite's output.
struct JUnitReport {
    private struct TestCase {
        let name: String
        var milliseconds: Int = 0
        /// `failure`, `error` or `skipped`. Nil for a pass.
        var outcome: (element: String, message: DisplayText)?
        var text: DisplayText = ""

        var xml: String {
            let content = outcome.map { element, message in
                let attributes = #"message="\#(escaped(message))""# + (element == "skipped" ? "" : #" type="\#(name)""#)
                return "<\(element) \(attributes)>\(escaped(text))</\(element)>"
            }
            return
                #"  <testcase classname="tiqr" name="\#(name)" time="\#(Double(milliseconds) / 1000)">\#(content ?? "")</testcase>"#
        }
    }

    private let start: Timestamp = .now
    private let file: OutputFile

    /// Empties the file, so that a bad path shows before the run, and an earlier report cannot pass for this one.
    init(path: String) throws {
        file = OutputFile(path: path) { start in ["<?xml", "<test"].contains { start.trimmed.starts(with: $0.utf8) } }
        try file.write([])
    }

    func write(_ report: CheckReport) throws {
        var cases = report.run.results.map { Self.testCase(for: $0, in: report) }
        func count(_ element: String) -> Int { cases.count { $0.outcome?.element == element } }
        if let failure = report.run.ending.map(Failure.init)
            ?? (count("failure") + count("error") == 0 ? report.failure : nil)
        {
            cases.append(TestCase(name: "run", outcome: ("error", failure.message)))
        }
        let passedFindings = report.run.results.filter { $0.flaw != nil && report.run.objection(to: $0) == nil }
        let output = passedFindings.map {
            "\($0.isKnown ? "known" : "warning"): \($0.check.rawValue): \(Self.escaped(report.detail(of: $0)))\n"
        }
        let attributes: KeyValuePairs<String, String> = [
            "name": "tiqr-client check", "timestamp": String(start.rfc3339.dropLast()), "hostname": "localhost",
            "tests": "\(cases.count)", "failures": "\(count("failure"))", "errors": "\(count("error"))",
            "skipped": "\(count("skipped"))",
            "time": "\(Double(cases.map(\.milliseconds).reduce(0, +)) / 1000)",
        ]
        let head = [
            #"<?xml version="1.0" encoding="UTF-8"?>"#,
            "<testsuite \(attributes.map { #"\#($0)="\#($1)""# }.joined(separator: " "))>", "  <properties/>",
        ]
        let tail = ["  <system-out>\(output.joined())</system-out>", "  <system-err/>", "</testsuite>", ""]
        try file.write((head + cases.map(\.xml) + tail).joined(separator: "\n").bytes)
    }

    private static func testCase(for result: CheckResult, in report: CheckReport) -> TestCase {
        var testCase = TestCase(name: result.check.rawValue, milliseconds: result.milliseconds)
        switch (report.run.objection(to: result), result.skip) {
        case (.finding, _):
            (testCase.outcome, testCase.text) = (("failure", result.headline), report.detail(of: result))
        case (.stale, _): testCase.outcome = ("failure", "it is given as known, but was not found")
        // Their cause is red already.
        case (.notMade, .needs), (.notMade, .runEnded), (nil, .some): testCase.outcome = ("skipped", result.headline)
        case (.notMade, .failed) where report.run.ending != nil: testCase.outcome = ("skipped", result.headline)
        case (.notMade, _): testCase.outcome = ("error", result.headline)
        case (nil, nil): break
        }
        return testCase
    }

    /// Control characters are gone already. XML also has no room for the last two code points of the first plane.
    private static func escaped(_ text: DisplayText) -> String {
        [("\"", "&quot;"), ("\u{fffe}", ""), ("\u{ffff}", "")]
            .reduce(text.english.description.withMarkupEscaped) { $0.replacingBytes($1.0, with: $1.1) }
    }
}
