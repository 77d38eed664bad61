import Failures
import SafeText

/// What a batch came to. Times are counted to three significant digits, so its memory does not grow with the lines.
struct BatchSummary: Sendable {
    private(set) var count: Int = 0
    private var failures: [FailureCode: Int] = [:]
    private var linesByMicroseconds: [Int: Int] = [:]

    mutating func add(microseconds: Int, failure: FailureCode?) {
        count += 1
        if let failure { failures[failure, default: 0] += 1 }
        var step = 1
        while microseconds / step >= 1000 { step *= 10 }
        linesByMicroseconds[microseconds / step * step, default: 0] += 1
    }

    var words: DisplayText {
        let failed = failures.values.reduce(0, +)
        let byCode = failures.sorted { ($1.value, $0.key.rawValue) < ($0.value, $1.key.rawValue) }
            .map { "\($0.value) \($0.key.rawValue)" as DisplayText }.joined(separator: ", ")
        let lines = DisplayText.counted(
            count, one: "1 line, \(failed) failed", many: "\(count) lines, \(failed) failed")
        let counts = failed == 0 ? lines : "\(lines) (\(byCode))"
        return
            "\(counts); median \(milliseconds(atPercentile: 50)) ms, 95th percentile \(milliseconds(atPercentile: 95)) ms"
    }

    /// By nearest rank.
    private func milliseconds(atPercentile percentile: Int) -> String {
        var rest = (count * percentile + 99) / 100
        let bucket = linesByMicroseconds.sorted { $0.key < $1.key }.first { bucket in
            rest -= bucket.value
            return rest <= 0
        }
        return String(Double(bucket?.key ?? 0) / 1000)
    }
}
