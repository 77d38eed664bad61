import Cryptography
import Failures
import HTTPTransport
import TiqrClient

/// What a server gives away, and whether it limits guesses.
extension Examiner {
    /// The number of guesses at each challenge. The first gets several, in case a failure leaves it open to anything.
    private static let guesses: [Int] = [3] + Array(repeating: 1, count: 11)

    func loginByGET() throws -> Verdict {
        let attempt = try begin(users.fresh())
        try expectRefusal(phone.sendByGET(attempt.answer), to: attempt)
        return .sound()
    }

    /// The guesses get new links, since a limit for each challenge stops no attacker.
    func lockout() throws -> Verdict {
        var account = try users.fresh(plan.users.last)
        try logIn(account)
        var attempt = try begin(account)
        if web.seesBrowser, !attempt.isWatched {
            account = try users.fresh(plan.users.last)
            attempt = try begin(account)
        }
        defer { _ = try? web.run(.reset, for: users.user(of: account)) }
        var refusals: [Exchange] = []
        for count in Self.guesses {
            for _ in 0..<count {
                let exchange = try guess(at: attempt)
                guard try !letsIn(exchange, attempt) else {
                    throw refusals.isEmpty
                        ? Skip.acceptsWrongResponses : Flaw(exchange, Symptom.wasAccepted(.laterGuess))
                }
                refusals.append(exchange)
            }
            do { attempt = try begin(account) } catch let error where !(error is RequestError) {
                // A blocked user may get no more links. That is a block if the server says so, or serves someone else.
                if !refusals.contains(where: \.tellsOfBlock) { try logIn(users.fresh(plan.users.first)) }
                break
            }
        }
        let exchange = try phone.send(attempt.answer)
        guard try !letsIn(exchange, attempt) else {
            throw Flaw(exchange, exchange.isAccepted ? nil : Symptom.browserGetsIn)
        }
        return .sound()
    }

    /// Adds the requests that servers are least prepared for, and then looks at every reply of the run.
    func errorPages() throws -> Verdict {
        let account = try users.fresh()
        let madeUp = Answer(
            url: account.offer.loginURL, sessionKey: "not-hex", user: Users.randomName(), response: "none")
        func logIn(_ spoil: @escaping (inout Tampering) -> Void) -> () throws -> Exchange? {
            {
                defer { _ = try? self.logIn(account) }
                return try self.phone.send((try? self.begin(account))?.answer ?? madeUp, changing: spoil)
            }
        }
        func enroll(_ text: String) -> () throws -> Exchange? {
            {
                try (try? self.users.begin()).map {
                    try self.phone.register($0.secret, at: $0.offer.enrollmentURL) { $0.setFields["secret"] = text }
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
        if let exchange = phone.exchangeWithStackTrace { throw Flaw(exchange) }
        if let doubt { throw doubt }
        return .sound()
    }

    /// The browser has the last word, since a server may hide a block by saying yes.
    private func letsIn(_ exchange: Exchange, _ attempt: Attempt) throws -> Bool {
        if exchange.reply.isFromGateway { throw Skip.notJudged(exchange.reply) }
        return try attempt.isWatched ? isIn(attempt) : exchange.isAccepted
    }
}
