import Encodings
import Glibc
import POSIX

/// Which login a right response counts for, how often, and for how long.
extension Examiner {
    /// All but one lose, and a server that counts those as wrong responses may block at the third.
    private static let racers: Int = 3

    /// The newer login gets the older one's response, then the other way round, and then a login gets a used one.
    func otherSession() throws -> Verdict {
        var tries = 1
        for answersNewer in [true, false] {
            let account = try users.fresh()
            let (older, newer) = try (begin(account), begin(account))
            // A server may hand out a user's open login again.
            guard older.answer.sessionKey != newer.answer.sessionKey else { break }
            tries += 1
            let (target, source) = answersNewer ? (newer, older) : (older, newer)
            var answer = source.answer
            answer.sessionKey = target.answer.sessionKey
            try expectRefusal(phone.send(answer), to: target)
        }
        let used = try logIn(users.fresh())
        var next = try begin(used.account)
        guard next.answer.response != used.answer.response else { return .sound(count: tries) }
        next.answer.response = used.answer.response
        try expectRefusal(phone.send(next.answer), to: next, .usedResponse)
        return .sound(count: tries)
    }

    func replay() throws -> Verdict {
        for probe in [nil, Probe.sessionKeyInCapitals] {
            var used = try logIn(users.fresh())
            // Its browser is logged in, as it should be.
            used.isWatched = false
            if probe != nil { used.answer.sessionKey = used.answer.sessionKey.asciiUppercased }
            try expectRefusal(phone.send(used.answer), to: used, probe)
        }
        return .sound()
    }

    func parallelReplay() throws -> Verdict {
        var account = try users.fresh()
        for _ in 0..<plan.rounds {
            guard try race(on: account) != nil else { continue }
            // The losers of earlier rounds may have used up the account's attempts.
            account = try users.fresh()
            if let refusal = try race(on: account) {
                throw Skip.rightRequestFails(Flaw(refusal, Symptom.rightResponseRefused(startsWithZero: false, nil)))
            }
        }
        _ = try? logIn(account)
        return .sound(count: plan.rounds)
    }

    func expiry() throws -> Verdict {
        guard let milliseconds = plan.waitMilliseconds else { throw Skip.noWait }
        let attempt = try begin(users.fresh())
        let clock = Stopwatch()
        while clock.milliseconds <= milliseconds { usleep(50_000) }
        try expectRefusal(phone.send(attempt.answer), to: attempt)
        return .sound()
    }

    /// Nil if one copy has won, and a refusal if none has.
    private func race(on account: TestAccount) throws -> Exchange? {
        let replies = phone.race(try begin(account).answer, copies: Self.racers)
        let accepted = replies.compactMap { try? $0.get() }.filter(\.isAccepted)
        if let second = accepted.dropFirst().first { throw Flaw(second) }
        let exchanges = try replies.map { try $0.get() }
        for exchange in exchanges { try exchange.checkJudged() }
        return accepted.isEmpty ? exchanges.first : nil
    }
}
