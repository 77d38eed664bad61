import Encodings
import Inventory
import Keystore
import POSIX
import TestSupport
import Testing

/// Two or three machines with wrong clocks share one account, through a folder that delays, reorders and repeats files.
///
/// Sequence n uses seed n. `TIQR_SEQUENCES` says how many are run.
@Suite struct SyncModelTests {
    private final class World {
        private let server = FakeServer()
        private var random: SeededRandom
        private var machines: [Machine] = []
        private var onTheirWay: [(receiver: Machine, file: Machine.Folder.File)] = []
        /// By name, the last version of each file.
        private var latest: [String: Bytes] = [:]
        private var removedSecrets: Set<Bytes> = []
        private var log: [String] = []

        private var story: Comment { "\(log.joined(separator: ", "))" }

        init(seed: UInt64) throws {
            random = SeededRandom(seed: seed)
            for number in 0..<2 + random.below(2) {
                let behind = [600, 3600, 400 * 86_400][random.below(3)]
                machines.append(try Machine(number: number, server: server, secondsBehind: behind))
            }
        }

        func step() throws {
            let number = random.below(machines.count)
            let machine = machines[number]
            try machine.catchUp()
            log.append("\(number) \(try act(on: machine))")
            for _ in 0..<random.below(4) { deliverOne() }
            if let held = server.secret {
                try #require(try machines.contains { try $0.stored().contains { $0.secret == held } }, story)
            }
        }

        /// Once all files have arrived, the machines agree, and each has the server's secret.
        func checkAgreement() throws {
            try settle()
            let views = try machines.map { machine in
                try machine.stored().map {
                    "\($0.record.id) \($0.record.name) \($0.record.standing) \($0.record.versions)"
                }
            }
            try #require(Set(views).count == 1, story)
            guard let held = server.secret else { return }
            let stored = try machines[0].stored()
            let record = try #require(stored.first { $0.secret == held }?.record, story)
            guard !record.isRemoved else { return try #require(removedSecrets.contains(held), story) }
            #expect(stored.indices.contains { _ in failure(of: machines[0].logIn) == nil }, story)
        }

        func checkThatAnEnrollmentReachesTheOthers() throws {
            try settle()
            try machines[random.below(machines.count)].enroll()
            try settle()
            for machine in machines { #expect(failure(of: machine.logIn) == nil, story) }
        }

        private func act(on machine: Machine) throws -> String {
            let keystore = machine.keystore
            switch (random.below(12), try Inventory(keystore).entries.randomElement(using: &random)) {
            case (0, _):
                let mishaps: [FakeServer.Mishap] = [.replyLost, .unreachable, .reply(200, "ERROR"), .reply(502, "")]
                let mishap = mishaps[random.below(mishaps.count)]
                server.spoilNextPost(mishap)
                #expect(failure(of: machine.enroll) != nil)
                return "enrols with \(mishap)"
            case (1, _):
                try keystore.proven.removeSlot(id: keystore.proven.add(RecoveryCode()).id)
                return "changes its master key"
            case (2, _):
                guard let removed = try Inventory(keystore, where: \.isRemoved).entries.first else { return "waits" }
                _ = try keystore.bringBack(removed)
                return "recovers"
            case (3, let entry?):
                let before = Set(try machine.stored().filter(\.record.isPresent).map(\.secret))
                try keystore.remove(entry)
                removedSecrets.formUnion(
                    before.subtracting(try machine.stored().filter(\.record.isPresent).map(\.secret)))
                return "removes"
            case (4, let entry?):
                _ = try keystore.rename(entry, to: "name \(log.count)")
                return "renames"
            case (5, let entry?):
                // What a change of PIN does, without its slow derivation.
                try keystore.write { try $0.update(id: entry.id, secret: $0.open(id: entry.id).secret) { _ in } }
                return "stores the secret anew"
            case (6..<10, _?):
                return failure(of: machine.logIn) == nil ? "logs in" : "is refused"
            default:
                try machine.enroll()
                return "enrols"
            }
        }

        /// Whether any machine had written anything.
        @discardableResult
        private func collect() -> Bool {
            let before = onTheirWay.count
            for writer in machines {
                for file in writer.folder.takeWritten() {
                    latest[file.name] = file.content
                    onTheirWay += machines.filter { $0 !== writer }.map { ($0, file) }
                }
            }
            return onTheirWay.count > before
        }

        private func deliverOne() {
            collect()
            guard !onTheirWay.isEmpty else { return }
            let index = random.below(2) == 0 ? onTheirWay.count - 1 : random.below(onTheirWay.count)
            let (receiver, file) = random.below(4) == 0 ? onTheirWay[index] : onTheirWay.remove(at: index)
            receiver.folder.receive(file)
        }

        private func settle() throws {
            collect()
            for _ in 0..<8 {
                for machine in machines {
                    for file in latest { machine.folder.receive((file.key, file.value)) }
                    try machine.catchUp()
                }
                guard collect() else { return }
            }
            Issue.record("the machines go on writing: \(story)")
        }
    }

    @Test(arguments: 0..<(Environment.value("TIQR_SEQUENCES").flatMap { UInt64($0) } ?? 40))
    func theServersSecretIsNeverLostAndAllAgree(seed: UInt64) throws {
        let world = try World(seed: seed)
        for _ in 0..<14 { try world.step() }
        try world.checkAgreement()
        try world.checkThatAnEnrollmentReachesTheOthers()
    }
}
