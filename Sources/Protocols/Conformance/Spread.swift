import Encodings
import Glibc

/// Looks for the signs of a constant, a counter or a clock in 20 or more values. It cannot show that they are random.
///
/// Random values show any of these signs less than once in a million runs.
package struct Spread {
    package enum Pattern: Sendable, Equatable {
        case varyLittle(bits: Int)
        case repeating
        case rising
        case fixedStep
    }

    /// Values that rise are still sound with this much in them, as a time followed by a random part has.
    private static let bitsBesideAClock: Double = 56
    private static let chance: Double = 1e-6
    private static let equalSteps: Int = 5

    private let values: [Bytes]

    package init(_ samples: [String]) { values = samples.map(\.bytes) }

    package func pattern(leastBits: Double) -> Pattern? {
        let bits = bits
        guard bits >= leastBits else { return .varyLittle(bits: Int(bits)) }
        let repeats = values.count - Set(values).count
        let expectedRepeats = Double(values.count * values.count) / 2 / exp2(bits)
        if repeats > 0, pow(expectedRepeats, Double(repeats)) < Self.chance { return .repeating }
        if [10, 16].contains(where: hasFixedStep) { return .fixedStep }
        let rises = zip(values, values.dropFirst()).allSatisfy {
            $0.count == $1.count ? $0.lexicographicallyPrecedes($1) : $0.count < $1.count
        }
        return rises && bits < Self.bitsBesideAClock ? .rising : nil
    }

    /// As many as the characters that were seen in each place can hold.
    private var bits: Double {
        let places = 0..<(values.map(\.count).max() ?? 0)
        return places.map { place in log2(Double(Set(values.map { $0.dropFirst(place).first }).count)) }.reduce(0, +)
    }

    private func hasFixedStep(radix: Int) -> Bool {
        let numbers = values.compactMap { Int(String(lossy: $0.suffix(12)), radix: radix) }
        let steps = Dictionary(zip(numbers, numbers.dropFirst()).map { ($1 - $0, 1) }, uniquingKeysWith: +)
        return steps.values.contains { $0 >= Self.equalSteps }
    }
}
