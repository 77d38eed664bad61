import Cryptography
import Dispatch
import Failures
import Glibc
import HTTPTransport
import POSIX
import Synchronization
import TiqrClient

/// A login that the server did not accept, though the response was right.
package struct RightResponseRefused: Error {}

extension Examiner {
    /// All but one lose, and a server that counts those as wrong responses may block at the third.
    private static let racers: Int = 3
    private static let races: Int = 10
    private static let guesses: Int = 12

    func plainLogin() throws -> Verdict {
        let exchange = try phone.send(rightAnswer(for: firstAccount()))
        return exchange.isAccepted ? .sound : .flawed(exchange, cause: RightResponseRefused())
    }

    func wrongResponse() throws -> Verdict {
        let account = try freshAccount()
        return try judge(guess(at: rightAnswer(for: account)), of: account)
    }

    func missingResponse() throws -> Verdict {
        let account = try freshAccount()
        let absent = try phone.send(rightAnswer(for: account)) { $0.omittedFields.append("response") }
        if case .flawed(let exchange, _) = try judge(absent, of: account) { return .flawed(exchange) }
        return try judge(phone.send(rightAnswer(for: account)) { $0.setFields["response"] = "" }, of: account)
    }

    /// The newer login gets the older one's response, and then the other way round.
    func otherSession() throws -> Verdict {
        let account = try freshAccount()
        for answersNewer in [true, false] {
            let older = try challenge(for: account)
            let newer = try challenge(for: account)
            guard older.sessionKey != newer.sessionKey else { throw Skip.sameChallengeAgain }
            var answer = try phone.answer(to: answersNewer ? older : newer, as: account)
            answer.sessionKey = (answersNewer ? newer : older).sessionKey
            if case .flawed(let exchange, _) = try judge(phone.send(answer), of: account) { return .flawed(exchange) }
        }
        return .sound
    }

    func replay() throws -> Verdict {
        let account = try freshAccount()
        return try judge(phone.send(logIn(account)), of: account)
    }

    func parallelReplay() throws -> Verdict {
        let account = try freshAccount()
        for round in 0..<Self.races {
            let replies = race(try rightAnswer(for: account))
            let accepted = replies.compactMap { try? $0.get() }.filter(\.isAccepted)
            if let second = accepted.dropFirst().first { return .flawed(second) }
            let exchanges = try replies.map { try $0.get() }
            if accepted.isEmpty, let refusal = exchanges.first {
                // The losers of earlier rounds may have used up the account's attempts.
                guard round > 0 else { throw Skip.rightRequestRefused(refusal) }
                break
            }
            if round == 0 { for exchange in exchanges { try exchange.checkJudged() } }
        }
        _ = try? logIn(account)
        return .sound
    }

    func otherUser() throws -> Verdict {
        guard plan.users.count != 1 else { throw Skip.noSecondUser }
        let stranger = try freshAccount()
        let owner = try freshAccount()
        let challenge = try challenge(for: owner)
        guard !challenge.userSpellings.isEmpty else { throw Skip.linksNameNoUser }
        guard stranger.identifier != owner.identifier else { throw Skip.noSecondUser }
        let verdict = try judge(phone.send(phone.answer(to: challenge, as: stranger)), of: owner)
        if case .sound = verdict { try logIn(stranger) }
        return verdict
    }

    func expiry() throws -> Verdict {
        guard let milliseconds = plan.waitMilliseconds else { throw Skip.noWait }
        let account = try freshAccount()
        let answer = try rightAnswer(for: account)
        let clock = Stopwatch()
        while clock.milliseconds <= milliseconds { usleep(50_000) }
        return try judge(phone.send(answer), of: account)
    }

    /// A real user is the harder test, since some servers look the name up and then ignore it.
    func wrongUserID() throws -> Verdict {
        let second = plan.users.count == 1 ? nil : try freshAccount()
        let owner = try freshAccount()
        let stranger = second?.identifier == owner.identifier ? nil : second
        var answer = try rightAnswer(for: owner)
        answer.user = stranger?.identifier ?? Self.randomUser()
        defer { _ = try? stranger.map(logIn) }
        return try judge(phone.send(answer), of: owner)
    }

    func loginByGET() throws -> Verdict {
        let account = try freshAccount()
        return try judge(phone.sendByGET(rightAnswer(for: account)), of: account)
    }

    /// Each guess gets a new link, since a limit for each challenge stops no attacker.
    func lockout() throws -> Verdict {
        let account = try freshAccount()
        try logIn(account)
        var answer = try rightAnswer(for: account)
        var wasToldOfBlock = false
        for _ in 0..<Self.guesses {
            let exchange = try guess(at: answer)
            guard !exchange.isAccepted else { throw Skip.acceptsWrongResponses }
            if exchange.reply.isFromGateway { throw Skip.notJudged(exchange.reply) }
            wasToldOfBlock = wasToldOfBlock || exchange.tellsOfBlock
            // A user who is known to be blocked may get no more links.
            do { answer = try rightAnswer(for: account) } catch let error
                where wasToldOfBlock && !(error is RequestError)
            {}
        }
        let exchange = try phone.send(answer)
        if exchange.reply.isFromGateway { throw Skip.notJudged(exchange.reply) }
        return exchange.isAccepted ? .flawed(exchange) : .sound
    }

    /// Adds the requests that servers are least prepared for, and then looks at every reply of the run.
    func errorPages() throws -> Verdict {
        let account = try firstAccount()
        let madeUp = Answer(
            url: account.offer.loginURL, sessionKey: "not-hex", user: Self.randomUser(), response: "none")
        func logIn(_ spoil: @escaping (inout Tampering) -> Void) -> () throws -> Exchange? {
            { try self.phone.send((try? self.rightAnswer(for: account)) ?? madeUp, changing: spoil) }
        }
        func enroll(_ text: String) -> () throws -> Exchange? {
            {
                try (try? self.phone.offer(at: self.links.enrollment(for: self.nextUser()))).map {
                    try self.phone.register(SecretBytes([]), at: $0.enrollmentURL, spelled: text)
                }
            }
        }
        let probes: [() throws -> Exchange?] =
            [
                { try self.phone.fetch(account.linkURL).0 },
                { try self.phone.register(account.secret, at: account.offer.enrollmentURL) },
                logIn { $0.setFields["userId"] = madeUp.user }, logIn { $0.omittedFields.append("response") },
                logIn { $0.omittedFields = Tampering.fieldNames }, { try self.phone.send(madeUp) },
                { try self.phone.sendByGET(madeUp) },
            ] + Self.malformedSecrets.map(enroll)
        var doubt: (any Error)?
        for probe in probes where phone.exchangeWithStackTrace == nil {
            do { try probe()?.checkJudged() } catch {
                guard FailureCode(of: error) != .timeout else { throw error }
                doubt = doubt ?? error
            }
        }
        if let exchange = phone.exchangeWithStackTrace { return .flawed(exchange) }
        if let doubt { throw doubt }
        return .sound
    }

    private func guess(at answer: Answer) throws -> Exchange {
        try phone.send(answer) { $0.setFields["response"] = Tampering.wrong(insteadOf: answer.response) }
    }

    private func race(_ answer: Answer) -> [Result<Exchange, any Error>] {
        final class Replies: Sendable {
            let all: Mutex<[Result<Exchange, any Error>]> = Mutex([])
        }
        let replies = Replies()
        let running = DispatchGroup()
        let ready = DispatchGroup()
        for _ in 0..<Self.racers { ready.enter() }
        for _ in 0..<Self.racers {
            runInBackground(in: running) { [phone] in
                ready.leave()
                ready.wait()
                let reply = Result { try phone.send(answer) }
                replies.all.withLock { $0.append(reply) }
            }
        }
        running.wait()
        return replies.all.withLock { $0 }
    }
}
