import Cryptography
import Encodings
import OCRA

/// A way to compute OCRA that servers have, by error or by design. Scripts see the names.
package enum OCRAMistake: String, CaseIterable, Sendable {
    case secretAsText = "secret-as-text"
    case secretAsUpperCaseText = "secret-as-upper-case-text"
    case bareSRewritten = "s-rewritten-as-s064"
    case s064Rewritten = "s064-rewritten-as-s"
    case noSeparator = "no-separator"
    case numberAsHex = "qn-as-hex"
    case numberConverted = "qn-converted"
    case lettersAsHex = "qa-as-hex"
    case questionAsText = "question-as-text"
    case questionPaddedLeft = "question-padded-left"
    case sessionAsText = "session-as-text"
    case sessionPaddedRight = "session-padded-right"
    case sessionOf64Bytes = "session-of-64-bytes"
    case sessionLeftEmpty = "session-left-empty"
    case offsetOfSHA1 = "offset-from-byte-19"
    case leadingZerosDropped = "leading-zeros-dropped"
}

/// Finds what another party did differently.
package struct Mismatch {
    private let suite: OCRASuite
    private let input: OCRAInput
    private let key: SecretBytes

    package init(suite: OCRASuite, input: OCRAInput, key: SecretBytes) {
        self.suite = suite
        self.input = input
        self.key = key
    }

    /// Each single mistake that gives the response, or else each pair. Among more, one would fit six digits by chance.
    package func causes(of given: String) throws -> [[OCRAMistake]] {
        let all = OCRAMistake.allCases
        let pairs = all.indices.flatMap { first in all[(first + 1)...].map { [all[first], $0] } }
        for candidates in [[[]], all.map { [$0] }, pairs] {
            let fitting = try candidates.filter { try response(with: $0) == given.asciiLowercased }
            if !fitting.isEmpty { return fitting }
        }
        return []
    }

    /// Nil if the inputs cannot be taken that way.
    func response(with mistakes: [OCRAMistake]) throws -> String? {
        var message = Bytes()
        for field in try suite.fields(for: input) {
            let bytes =
                switch field.name {
                case .suite: suiteText(with: mistakes).bytes
                case .separator: mistakes.contains(.noSeparator) ? [] : field.bytes
                case .question: question(length: field.bytes.count, with: mistakes)
                case .session: session(length: field.bytes.count, with: mistakes)
                case .counter, .pinHash, .timeStep: field.bytes as Bytes?
                }
            guard let bytes else { return nil }
            message += bytes
        }
        let response = try key(with: mistakes).read {
            try suite.response(key: $0, message: message, offsetByte: mistakes.contains(.offsetOfSHA1) ? 19 : nil)
        }
        return mistakes.contains(.leadingZerosDropped) ? String(response.drop { $0 == "0" }) : response
    }

    private func key(with mistakes: [OCRAMistake]) throws -> SecretBytes {
        guard !mistakes.contains(.secretAsText) else { return try key.hexEncoded() }
        guard mistakes.contains(.secretAsUpperCaseText) else { return key }
        return try key.hexEncoded().read { digits in
            try SecretBytes(count: digits.count) { $0.copyBytes(from: digits.lazy.map(\.asciiUppercased)) }
        }
    }

    private func suiteText(with mistakes: [OCRAMistake]) -> String {
        suite.description.split(byte: "-").map { part in
            if part == "S", mistakes.contains(.bareSRewritten) { return "S064" }
            return part == "S064" && mistakes.contains(.s064Rewritten) ? "S" : part
        }.joined(separator: "-")
    }

    private func question(length: Int, with mistakes: [OCRAMistake]) -> Bytes? {
        var input = input
        if mistakes.contains(.numberAsHex) { input.numericRule = .digitsAsHex }
        if mistakes.contains(.numberConverted) { input.numericRule = .convert }
        var digits = try? suite.questionDigits(input)
        if mistakes.contains(.lettersAsHex), suite.questionFormat == .alphanumeric { digits = input.question.bytes }
        if mistakes.contains(.questionAsText) { digits = Hex.encode(input.question.utf8).bytes }
        return digits.flatMap {
            Hex.decode($0, paddedTo: length, on: mistakes.contains(.questionPaddedLeft) ? .left : .right)
        }
    }

    private func session(length: Int, with mistakes: [OCRAMistake]) -> Bytes? {
        let text = mistakes.contains(.sessionLeftEmpty) ? "" : input.sessionHex ?? ""
        return Hex.decode(
            (mistakes.contains(.sessionAsText) ? Hex.encode(text.utf8) : text).bytes,
            paddedTo: mistakes.contains(.sessionOf64Bytes) ? 64 : length,
            on: mistakes.contains(.sessionPaddedRight) ? .right : .left)
    }
}
