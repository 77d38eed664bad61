import Fuzz
import Support
import Testing

@Test(arguments: FuzzTarget.all)
func parserKeepsItsPropertyUnderMutation(target: FuzzTarget) throws {
    var random = SeededRandom(seed: 3)
    for sample in target.samples {
        #expect(try target.holds(sample))
        for _ in 0..<300 {
            let input = random.mutated(sample)
            #expect((try? target.holds(input)) != false, "\(Hex.encode(input))")
        }
    }
}
