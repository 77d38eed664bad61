import Glibc
import HTTPTransport
import OCRA
import TiqrProtocol

/// Whether one value gives the next away. They use what the run has seen, and add to that if it is too little.
///
/// Only logins and enrolments that were finished count, since a server may well hand out an open one twice.
extension Examiner {
    private typealias Sample = (user: String, value: String)

    private static let leastSamples: Int = 20
    /// A counter or a clock shows fewer, and a random key of 64 bits more.
    private static let leastKeyBits: Double = 40

    func randomChallenge() throws -> Verdict {
        let suite = try users.first().offer.metadata.suite
        let room = Double(suite.questionLength) * log2(suite.questionFormat == .hexadecimal ? 16 : 10)
        return try judge(loginSamples(\.challenge), leastBits: min(20, 0.6 * room))
    }

    func randomSessionKey() throws -> Verdict { try judge(loginSamples(\.sessionKey), leastBits: Self.leastKeyBits) }

    func randomEnrollmentKey() throws -> Verdict {
        let name = try users.first().name
        do {
            while users.enrolled.count(where: { $0.name == name }) < Self.leastSamples { try users.enroll(name) }
        } catch let error where !(error is RequestError) {
            // Some servers enrol a user only once.
            while users.enrolled.count < Self.leastSamples { try users.enroll() }
        }
        let accounts = users.enrolled
        let keys = zip(accounts, accounts.dropFirst() + accounts.prefix(1)).map {
            ($0.name, EnrollmentKeys(of: $0, besides: $1).samples)
        }
        _ = try judge(keys.map { ($0, $1.link) }, leastBits: Self.leastKeyBits)
        return try judge(keys.map { ($0, $1.post) }, leastBits: Self.leastKeyBits)
    }

    private func loginSamples(_ value: (AuthenticationChallenge) -> String) throws -> [Sample] {
        let counts = Dictionary(answered.map { ($0.name, 1) }, uniquingKeysWith: +)
        if counts.values.allSatisfy({ $0 < Self.leastSamples }) {
            let account = try users.fresh()
            for _ in counts[account.name, default: 0]..<Self.leastSamples { try logIn(account) }
        }
        return answered.map { ($0, value($1)) }
    }

    /// One user's values are judged by themselves too, since a part that is made from the name would hide a counter.
    private func judge(_ samples: [Sample], leastBits: Double) throws -> Verdict {
        let byUser = Dictionary(grouping: samples, by: \.user).values.filter { $0.count >= Self.leastSamples }
        for group in [samples] + byUser {
            guard let pattern = Spread(group.map(\.value)).pattern(leastBits: leastBits) else { continue }
            throw Flaw(nil, Symptom.predictable(pattern, samples: group.count))
        }
        return .sound(count: samples.count)
    }
}
