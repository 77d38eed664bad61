import Glibc
import HTTPTransport
import OCRA
import TiqrProtocol

/// Whether one value gives the next away. They use what the run has seen, and add to that if it is too little.
///
/// Only logins and enrolments that were finished count, since a server may well hand out an open one twice.
extension Examiner {
    private static let leastSamples: Int = 20
    /// A counter or a clock shows fewer, and a random key of 64 bits more.
    private static let leastKeyBits: Double = 40

    func randomChallenge() throws -> Verdict {
        let suite = try users.first().offer.metadata.suite
        let room = Double(suite.questionLength) * log2(suite.questionFormat == .hexadecimal ? 16 : 10)
        return try judge(answeredLogins().map(\.challenge), leastBits: min(20, 0.6 * room))
    }

    func randomSessionKey() throws -> Verdict {
        try judge(answeredLogins().map(\.sessionKey), leastBits: Self.leastKeyBits)
    }

    func randomEnrollmentKey() throws -> Verdict {
        // A key that is made from the user's name shows only when one user enrols twice.
        do { try users.enroll(users.first().name) } catch let error where !(error is RequestError) {}
        while users.enrolled.count < Self.leastSamples { try users.enroll() }
        let accounts = users.enrolled
        let samples = zip(accounts, accounts.dropFirst() + accounts.prefix(1)).map {
            EnrollmentKeys(of: $0, besides: $1).samples
        }
        _ = try judge(samples.map(\.link), leastBits: Self.leastKeyBits)
        return try judge(samples.map(\.post), leastBits: Self.leastKeyBits)
    }

    private func answeredLogins() throws -> [AuthenticationChallenge] {
        let account = try users.fresh()
        // A value that is made from the user's name shows only when one user logs in twice.
        for _ in 0..<max(2, Self.leastSamples - answered.count) { try logIn(account) }
        return answered
    }

    private func judge(_ samples: [String], leastBits: Double) throws -> Verdict {
        guard let pattern = Spread(samples).pattern(leastBits: leastBits) else { return .sound(count: samples.count) }
        throw Flaw(nil, Symptom.predictable(pattern, samples: samples.count))
    }
}
