import Encodings
import Fuzz
import TestSupport
import Testing

@Test(arguments: FuzzTarget.all)
func parserKeepsItsPropertyUnderMutation(target: FuzzTarget) throws {
    var random = SeededRandom(seed: 3)
    for sample in target.samples {
        #expect(try target.holds(sample))
        // Searching a picture takes far longer than parsing text, most of all in a debug build.
        for _ in 0..<(["picture", "decoder", "text"].contains(target.description) ? 4 : 300) {
            let input = random.mutated(sample)
            #expect(target.fault(on: input) == nil, "\(Hex.encode(input))")
        }
    }
}

@Test func onlyATargetsOwnRefusalIsNoFault() {
    struct Refusal: Error {}
    struct Other: Error {}
    func fault(_ holds: @escaping @Sendable (Bytes) throws -> Bool) -> String? {
        FuzzTarget("example", refusals: [Refusal.self], samples: [], holds: holds).fault(on: [])
    }
    #expect(fault { _ in true } == nil)
    #expect(fault { _ in throw Refusal() } == nil)
    #expect(fault { _ in false } != nil)
    #expect(fault { _ in throw Other() } != nil)
}
