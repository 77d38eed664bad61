import Failures
import JSONCoding
import SafeText

extension Option {
    static let expect: Option = Option(
        "--expect", "CODE", help: "Succeed only if the outcome is this error code, or ok")
}

/// The outcome that a test wants, in place of success.
struct Expectation: Sendable {
    private static let success: String = "ok"

    private let outcome: String

    /// Nil without `--expect`.
    init?(_ arguments: Arguments) throws {
        guard let text = arguments[.expect] else { return nil }
        guard text == Self.success || FailureCode(rawValue: text) != nil else {
            throw arguments.usage("--expect takes ok or an error code, such as invalid_response")
        }
        outcome = text
    }

    func checkSuccess(_ members: @autoclosure () -> JSONObject) throws(Failure) {
        guard outcome != Self.success else { return }
        var surprise = Failure(.unexpectedOutcome, "expected \(outcome), but it succeeded", hint: "see it with --trace")
        surprise.siblings = ["outcome": Self.success] + members()
        throw surprise
    }

    /// The members of the result, if this is the failure that was expected.
    func check(_ failure: Failure) throws(Failure) -> JSONObject {
        guard failure.code != .unexpectedOutcome else { throw failure }
        let members = ["outcome": failure.code.rawValue, "cause": failure.json["error"]] + failure.siblings
        guard failure.code.rawValue != outcome else { return members }
        var surprise = Failure(
            .unexpectedOutcome, "expected \(outcome), but got \(failure.code.rawValue): \(failure.message)",
            hint: failure.hint)
        surprise.siblings = members
        throw surprise
    }
}

extension Context {
    /// Turns the failure of `work` into the result, if it is the one that `--expect` names.
    func expecting(_ work: () throws -> Void) throws {
        guard let expectation = try Expectation(arguments) else { return try work() }
        do { try work() } catch {
            // A wrong command line or a closed pipe is not an outcome that a test can expect.
            if FailureCode(of: error) == .usage || error is Console.ClosedPipe { throw error }
            let failure = Failure(error)
            try console.done(expectation.check(failure), "As expected, \(failure.code.rawValue): \(failure.message)")
        }
    }
}
