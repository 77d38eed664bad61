import Encodings
import TiqrClient

/// How the server compares a response. Each wrong one is made from the right one, or is a fixed value.
extension Examiner {
    /// A suite without truncation has a long response, of which this many places are tried.
    private static let mostPlaces: Int = 10

    func wrongResponse() throws -> Verdict {
        let first = try begin(users.fresh())
        let length = first.answer.response.count
        let exchange = try guess(at: first)
        if exchange.revealsResponse { throw Flaw(exchange, Symptom.revealsRightResponse) }
        try expectRefusal(exchange, to: first)
        let probes: [Probe] =
            (1..<min(length, Self.mostPlaces)).map(Probe.digitChanged) + [
                .digitsSwapped, .digitMissing(atEnd: true), .digitMissing(atEnd: false), .digitAdded(atEnd: true),
                .digitAdded(atEnd: false), .literal(String(repeating: "0", count: length)), .literal("true"),
                .literal("%"),
                .literal(".*"),
            ]
        for probe in probes { try expectRefusal(of: probe.spoil, probe) }
        return .sound(count: 1 + probes.count)
    }

    func missingResponse() throws -> Verdict {
        // PHP makes a list of the last, which its functions for strings take for nothing.
        for fields in [[:], ["response": ""], ["response[]": ""]] {
            let attempt = try begin(users.fresh())
            let exchange = try phone.send(attempt.answer) { request in
                request.setFields.merge(fields) { $1 }
                if fields["response"] == nil { request.omittedFields.append("response") }
            }
            try expectRefusal(exchange, to: attempt)
        }
        return .sound()
    }

    func numericResponse() throws -> Verdict {
        try expectRefusal(of: { $0 + ".0" })
        try expectRefusal(of: { "0" + $0 })
        return .sound()
    }

    func guess(at attempt: Attempt) throws -> Exchange {
        let wrong = Probe.digitChanged(position: attempt.answer.response.count).spoil(attempt.answer.response)
        return try phone.send(attempt.answer) { $0.setFields["response"] = wrong }
    }

    private func expectRefusal(of spoil: (String) -> String, _ probe: Probe? = nil) throws {
        let attempt = try begin(users.fresh())
        let spoiled = spoil(attempt.answer.response)
        // A response such as 000000 or 111111 cannot be spoiled in every way.
        guard spoiled != attempt.answer.response else { return }
        try expectRefusal(phone.send(attempt.answer) { $0.setFields["response"] = spoiled }, to: attempt, probe)
    }
}

extension Probe {
    /// The result is never the same number, which a numeric comparison would take.
    fileprivate func spoil(_ response: String) -> String {
        var digits = response.bytes
        switch self {
        case .digitChanged(let position):
            digits[position - 1] = digits[position - 1].isDigit ? digits[position - 1] ^ 1 : 0x30
        case .digitsSwapped: digits.firstIndex { $0 != digits.first }.map { digits.swapAt(0, $0) }
        case .digitMissing(let atEnd):
            digits = Bytes(atEnd ? digits.dropLast() : digits.drop { $0.is("0") }.dropFirst())
        case .digitAdded(let atEnd): digits.insert(UInt8(ascii: "1"), at: atEnd ? digits.count : 0)
        case .literal(let text): digits = text.bytes
        default: break
        }
        return String(lossy: digits)
    }
}
