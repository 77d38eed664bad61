import Conformance
import Encodings
import JSONCoding
import OCRA
import SafeText
import TiqrClient
import Unlocking
import Wording

extension Option {
    static let suite: Option = Option("--suite", "S", help: "The OCRA suite")
    static let secretFile: Option = Option("--secret-file", "F", help: "Use the secret that F holds as hex")
    static let question: Option = Option("--question", "Q", help: "The challenge")
    static let session: Option = Option("--session", "HEX", help: "The session data, for a suite with S")
    static let counter: Option = Option("--counter", "N", help: "The counter, for a suite with C")
    static let pinHash: Option = Option("--pin-hash", "HEX", help: "The hash of the PIN, for a suite with P")
    static let timeStep: Option = Option("--timestep", "HEX", help: "The number of time steps, for a suite with T")
    static let numericRule: Option = Option(
        "--qn", "RULE", help: "For QN: convert, the RFC's rule and the default, or hex, which a link of version 2 means"
    )
    static let explain: Option = Option(
        "--explain", "RESPONSE", help: "Name the known mistakes that give this response")
}

extension Command {
    static let ocra: Command = Command(
        "ocra", summary: "Compute an RFC 6287 response, or explain a wrong one",
        details: "The question may be longer than the suite says, and inputs that the suite does not name are ignored.",
        options: [
            .suite.required, .secretFile.required, .question.required, .session, .counter, .pinHash, .timeStep,
            .numericRule, .explain,
        ],
        examples: ["ocra --suite OCRA-1:HOTP-SHA1-6:QN08 --secret-file key.hex --question 1234"]
    ) { context, flows in
        let arguments = context.arguments
        do {
            let suite = try OCRASuite(arguments.value(.suite))
            let input = try arguments.input(for: suite)
            let key = try SecretFiles.hex(at: arguments.value(.secretFile))
            let response = try key.read { try suite.response(key: $0, input: input) }
            try flows.http.policy.trace?.note(response: response, to: input, in: suite, key: key)
            guard let given = arguments[.explain] else {
                return try context.console.result(["response": response], text: "\(response)")
            }
            try context.console.show(
                Mismatch(suite: suite, input: input, key: key).causes(of: given.trimmed), right: response)
        } catch OCRAError.invalidSuite(let reason) {
            throw arguments.usage("the suite cannot be read: \(phrase: reason)")
        } catch OCRAError.invalidInput(let reason) {
            throw arguments.usage("\(phrase: reason)")
        }
    }
}

extension Arguments {
    fileprivate func input(for suite: OCRASuite) throws -> OCRAInput {
        let rules: [String: OCRAInput.NumericRule] = ["convert": .convert, "hex": .digitsAsHex]
        var input = OCRAInput(
            question: value(.question), sessionHex: self[.session],
            numericRule: try read(.numericRule, expected: "convert or hex") { rules[$0] } ?? .convert)
        if suite.usesCounter { input.counter = try read(.counter, expected: "a whole number") { UInt64($0) } }
        if suite.pinHash != nil { input.pinHash = try read(.pinHash, expected: "hex") { Hex.decode($0.utf8) } }
        if suite.timeStepSeconds != nil {
            input.timeStep = try read(.timeStep, expected: "up to 16 hex digits") { UInt64($0, radix: 16) }
        }
        return input
    }
}

extension Console {
    fileprivate func show(_ causes: [[OCRAMistake]], right response: String) throws {
        let texts = causes.map {
            $0.isEmpty ? "this is the right response" : $0.map(\.words).joined(separator: "; ")
        }
        let members: JSONObject = [
            "response": response,
            "explanations": zip(causes, texts).map {
                ["mistakes": $0.map(\.rawValue), "detail": $1.english.description] as JSONObject
            },
        ]
        guard causes.isEmpty else {
            return try result(members, text: texts.map { output.flowed($0.asSentence) }.joined(separator: "\n"))
        }
        var failure = Failure(
            .invalidResponse, "no known mistake gives that response; the right one is \(response)",
            hint: "check that both sides have the same secret, challenge and session key; --trace shows the message")
        failure.siblings = members
        throw failure
    }
}
