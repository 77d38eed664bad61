import Cryptography
import Failures
import HTTPTransport
import TiqrClient

/// What a server gives away, and whether it limits guesses.
extension Examiner {
    private static let guesses: Int = 12

    func loginByGET() throws -> Verdict {
        let attempt = try begin(users.fresh())
        try expectRefusal(phone.sendByGET(attempt.answer), to: attempt)
        return .sound()
    }

    /// Each guess gets a new link, since a limit for each challenge stops no attacker.
    func lockout() throws -> Verdict {
        let account = try users.fresh()
        try logIn(account)
        var attempt = try begin(account)
        // The first challenge gets two, in case a failure leaves it in a state that takes anything.
        var wasToldOfBlock = try guess(at: attempt).tellsOfBlock
        for _ in 0..<Self.guesses {
            let exchange = try guess(at: attempt)
            guard try !letsIn(exchange, attempt) else { throw Skip.acceptsWrongResponses }
            wasToldOfBlock = wasToldOfBlock || exchange.tellsOfBlock
            // A user who is known to be blocked may get no more links.
            do { attempt = try begin(account) } catch let error where wasToldOfBlock && !(error is RequestError) {}
        }
        let exchange = try phone.send(attempt.answer)
        guard try !letsIn(exchange, attempt) else { throw Flaw(exchange) }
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
                    try self.phone.register($0.secret, at: $0.offer.enrollmentURL, setting: ["secret": text])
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
