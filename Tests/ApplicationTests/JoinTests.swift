import Encodings
import Inventory
import Keystore
import POSIX
import TestSupport
import Testing

/// Three copies of the same few records, each of which has gone its own way.
@Suite struct JoinTests {
    private struct Details: RecordDetails {}

    private func copies(seed: UInt64) throws -> [[Record]] {
        var random = SeededRandom(seed: seed)
        // So few that times are often equal, as they are under a clock that stands still.
        func time() -> Timestamp { Timestamp(seconds: 1 + random.below(3)) }
        let originals = try (0..<6).map {
            try Record(
                kind: "test", subject: "account \($0)", terms: [], name: "first", user: "ann", isConfirmed: false,
                enrolledAt: time(), details: Details())
        }
        return try (0..<3).map { _ in
            try originals.compactMap { original in
                var record = original
                for _ in 0..<random.below(4) {
                    switch random.below(6) {
                    case 0:
                        record.name = "name \(random.below(3))"
                        record.versions.namedAt = time()
                    case 1:
                        record.standing.turn = random.below(3)
                        record.standing.isDisplaced = random.below(2) == 0
                        record.versions.movedAt = time()
                    case 2: record.versions.secretAt = time()
                    case 3: record.versions.removedAt = time()
                    case 4: record.isConfirmed = true
                    default: record.versions.life = random.below(4) / 3
                    }
                }
                return [nil, try record.erased(heir: nil)].dropFirst(random.below(10)).first ?? record
            }
        }
    }

    private func join(_ sets: [Record]...) -> [Record] {
        sets.reduce([]) { Join.of($0, $1).values.map(\.record) }
    }

    @Test(arguments: 0..<300)
    func orderGroupingAndRepetitionDoNotMatter(seed: UInt64) throws {
        let sets = try copies(seed: seed)
        let (first, second, third) = (sets[0], sets[1], sets[2])
        // What a record was before it was erased is lost if the mark comes first, even if it later lives again.
        let onceErased = Set(sets.joined().filter(\.isErased).map(\.id))
        func shown(_ records: [Record]) -> Set<String> {
            Set(
                records.map {
                    "\($0.id) \($0.kind) \($0.versions.life) \($0.isRemoved)"
                        + (onceErased.contains($0.id) ? "" : "\($0.name) \($0.state) \($0.standing) \($0.versions)")
                })
        }
        let whole = join(first, second, third)
        #expect(shown(join(third, first, second)) == shown(whole))
        #expect(shown(join(second, first, third)) == shown(whole))
        #expect(shown(join(first, join(second, third))) == shown(whole))
        #expect(shown(join(whole, second, whole, first)) == shown(whole))
    }

    @Test(arguments: 0..<100)
    func aSecretGoesOnlyIfSomeCopyHasErasedIt(seed: UInt64) throws {
        let sets = try copies(seed: seed)
        let erased = Set(sets.joined().filter(\.isErased).map(\.id))
        let kept = Set(join(sets[0], sets[1], sets[2]).filter { !$0.isErased }.map(\.id))
        #expect(kept.isSuperset(of: Set(sets.joined().map(\.id)).subtracting(erased)))
    }
}
