import Conformance
import Encodings
import TestSupport
import Testing

@Suite struct SpreadTests {
    private func values(seed: UInt64, count: Int = 20, length: Int, radix: Int) -> [String] {
        var random = SeededRandom(seed: seed)
        return (0..<count).map { _ in (0..<length).map { _ in String(random.below(radix), radix: radix) }.joined() }
    }

    /// The shortest challenge that a suite can have, the usual ones, and the shortest keys that are sound.
    @Test(arguments: [(4, 10, 8.0), (8, 10, 16), (10, 16, 20), (16, 16, 40), (20, 10, 40)])
    func randomValuesRaiseNoAlarm(length: Int, radix: Int, leastBits: Double) {
        for seed in UInt64(0)..<200 {
            let samples = values(seed: seed, count: seed % 2 == 0 ? 20 : 50, length: length, radix: radix)
            #expect(Spread(samples).pattern(leastBits: leastBits) == nil)
        }
    }

    @Test func aTimeBeforeALongRandomPartIsSound() {
        let keys = values(seed: 1, length: 18, radix: 16).enumerated().map { "\(1_800_000_000_000 + $0 * 7)\($1)" }
        #expect(Spread(keys).pattern(leastBits: 40) == nil)
    }

    @Test func eachPatternIsNamed() {
        let random = values(seed: 2, length: 10, radix: 16)
        #expect(Spread(random.map { _ in "ab" }).pattern(leastBits: 20) == .varyLittle(bits: 0))
        #expect(Spread(random + random.prefix(2)).pattern(leastBits: 20) == .repeating)
        #expect(Spread(random.sorted()).pattern(leastBits: 20) == .rising)
        #expect(
            Spread((1...20).map { String($0 * 0x9e37_79b9_7f % (1 << 40), radix: 16) }).pattern(leastBits: 20)
                == .fixedStep)
    }
}
