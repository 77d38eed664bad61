import Cryptography
import Encodings
import HTTPTransport
import TiqrClient

/// Which secret the server holds for whom. Only a login shows that.
extension Examiner {
    func refusedSecret() throws -> Verdict {
        let begun = try users.begin()
        var second: TestAccount?
        let account = try users.complete(begun) { second = try refused(length: Wire.secretBytes, for: begun) }
        if let second {
            try expectNoLogin(with: second)
            try logIn(account)
        }
        if let short = try refused(length: 1, for: users.begin()) {
            try expectNoLogin(with: short)
            try logIn(users.enroll(users.successor(of: short.name)))
        }
        return .sound()
    }

    /// One user poses as another. Then two enrolments are open at once, and end in either order.
    func secretOwner() throws -> Verdict {
        let (stranger, owner) = try users.freshPair()
        var posing = try begin(owner)
        posing.answer.response = try phone.answer(to: posing.login.challenge, as: stranger).response
        try expectRefusal(phone.send(posing.answer), to: posing, .strangersSecret)
        for endsInOrder in [true, false] {
            let links = try [users.nextName(), users.nextName()].map { ($0, try users.link(for: $0)) }
            try blamingOverlap {
                let begun = try links.map { try phone.account($0, by: $1) }
                let accounts = try (endsInOrder ? begun : begun.reversed()).map { try users.complete($0) }
                for account in accounts { try expectLogin(begin(account)) }
            }
        }
        try expectNoTheft(inURL: false)
        if owner.offer.enrollmentURL.pathAndQuery.containsBytes(Form.escape(owner.name)) {
            try expectNoTheft(inURL: true)
        }
        return .sound()
    }

    /// The old secret logs in first, in case the server keeps what it has used.
    func oldSecret() throws -> Verdict {
        let old = try users.fresh()
        try logIn(old)
        let new: TestAccount
        do { new = try users.enroll(old.name) } catch let error where !(error is RequestError) && !plan.canReset {
            try logIn(users.fresh())
            throw Skip.enrollsOnce
        }
        let isSameAccount = new.identifier == old.identifier
        guard isSameAccount || !users.goByIdentifier, let attempt = try isSameAccount ? begin(new) : try? begin(new),
            isSameAccount || !attempt.login.challenge.userSpellings.isEmpty
        else { throw Skip.enrollsAsAnother }
        var answer = try phone.answer(to: attempt.login.challenge, as: old)
        answer.user = new.identifier
        try expectRefusal(phone.send(answer), to: attempt)
        return .sound()
    }

    /// A server that reads a missing secret as an empty one takes a response that anyone can compute.
    func noSecret() throws -> Verdict {
        var begun = try users.begin()
        // HMAC fills a key up with zeros, so this is the empty one.
        begun.secret = try SecretBytes([0])
        try expectNoLogin(with: begun)
        var enrolled = try users.enroll(users.successor(of: begun.name))
        try logIn(enrolled)
        var attempt = try begin(enrolled)
        enrolled.secret = begun.secret
        attempt.answer = try phone.answer(to: attempt.login.challenge, as: enrolled)
        try expectRefusal(phone.send(attempt.answer), to: attempt)
        return .sound()
    }

    /// Posts another secret, and gives the account with it. Nil if the server takes it, which other checks report.
    private func refused(length: Int, for begun: TestAccount) throws -> TestAccount? {
        var account = begun
        account.secret = try .random(count: length)
        guard
            try unlessDropped({ try phone.register(account.secret, at: account.offer.enrollmentURL) })?.isAccepted
                == true
        else { return account }
        users.note(account)
        return nil
    }

    private func expectNoTheft(inURL: Bool) throws {
        let (victim, thief) = try (users.fresh(), users.begin())
        let own = thief.offer.enrollmentURL
        let others = try WebURL(
            own.origin + own.pathAndQuery.replacingBytes(Form.escape(thief.name), with: Form.escape(victim.name)))
        let theft = try phone.register(thief.secret, at: inURL ? others : own) {
            $0.setFields["userId"] = victim.identifier
        }
        if theft.isAccepted { users.note(thief) }
        do { try expectLogin(begin(victim)) } catch is Flaw { throw Flaw(theft, Symptom.wasAccepted(.userIDInPost)) }
    }

    /// A server may also begin no login for such a user.
    private func expectNoLogin(with account: TestAccount) throws {
        guard let attempt = try? begin(account) else { return }
        let exchange = try unlessDropped { try phone.send(attempt.answer) }
        guard exchange?.isAccepted != true else { throw Flaw(exchange) }
        guard try !isIn(attempt) else { throw Flaw(exchange, Symptom.browserGetsIn) }
        try exchange?.checkJudged()
    }

    /// What goes wrong in `body` is a flaw, provided that one enrolment at a time still works.
    private func blamingOverlap(_ body: () throws -> Void) throws {
        do { try body() } catch let error where !(error is RequestError || error is Skip) {
            try logIn(users.fresh())
            throw error as? Flaw ?? (error as? PlainPathBroken).map { Flaw($0.exchange, $0.cause) } ?? Flaw(nil, error)
        }
    }
}
