/// Whose response counts, and who is logged in by it.
extension Examiner {
    func otherUser() throws -> Verdict {
        var tries = 0
        for probe in [Probe.strangersLogin, .strangersSecret] {
            let (stranger, owner) = try users.freshPair()
            let attempt = try begin(owner)
            // Anyone may answer a link that names nobody, under their own id.
            if probe == .strangersLogin, attempt.login.challenge.userSpellings.isEmpty { continue }
            var answer = try phone.answer(to: attempt.login.challenge, as: stranger)
            if probe == .strangersSecret { answer.user = owner.identifier }
            let exchange = try phone.send(answer)
            if !exchange.isAccepted, try isIn(attempt, as: stranger) { throw Flaw(exchange, Symptom.browserGetsIn) }
            try expectRefusal(exchange, to: attempt, probe)
            try logIn(stranger)
            tries += 1
        }
        return .sound(count: tries)
    }

    /// A real user is the harder test, since some servers look the name up and then ignore it.
    func wrongUserID() throws -> Verdict {
        let (stranger, owner): (TestAccount?, TestAccount)
        do { (stranger, owner) = try users.freshPair() } catch Skip.noSecondUser {
            (stranger, owner) = (nil, try users.fresh())
        }
        var attempt = try begin(owner)
        attempt.answer.user = stranger?.identifier ?? Users.randomName()
        defer { _ = try? stranger.map(logIn) }
        try expectRefusal(phone.send(attempt.answer), to: attempt)
        return .sound()
    }

    /// Other logins are begun before and after the one that is answered, for the same user and for another.
    func otherBrowser() throws -> Verdict {
        guard web.seesBrowser else { throw Skip.noBrowser }
        let (neighbour, owner) = try users.freshPair()
        let earlier = try [begin(neighbour), begin(owner)]
        let attempt = try begin(owner)
        let later = try begin(neighbour)
        try expectLogin(attempt)
        try expectNoneIn(earlier + [later, begin(owner)], by: attempt)

        // A server may well drop a user's older login, so here a refusal is fine too.
        let (older, newer) = try (begin(neighbour), begin(neighbour))
        try phone.send(older.answer).checkJudged()
        try expectNoneIn([newer], by: older)
        try logIn(neighbour)
        return .sound()
    }

    /// The secret and the posted `userId` are of two users, or else the page and the app are.
    func browserUser() throws -> Verdict {
        guard web.seesBrowser else { throw Skip.noBrowser }
        let (victim, thief) = try users.freshPair()
        var posing = try begin(thief)
        posing.answer.user = victim.identifier
        try expectNoLogin(as: victim, by: thief, in: posing)
        var borrowing = try begin(victim)
        borrowing.answer = try phone.answer(to: borrowing.login.challenge, as: thief)
        // Where the link names its user, this is what `other-user` sends.
        if borrowing.login.challenge.userSpellings.isEmpty { try expectNoLogin(as: victim, by: thief, in: borrowing) }
        return .sound()
    }

    /// Logins that share a browser, or that are one and the same, cannot be told apart.
    private func expectNoneIn(_ others: [Attempt], by answered: Attempt) throws {
        for other in others
        where other.answer.sessionKey != answered.answer.sessionKey
            && (other.login.hasOwnBrowser || other.account.name != answered.account.name)
        {
            if try isIn(other) || isIn(other, as: answered.account) { throw Flaw(nil, Symptom.otherBrowserIsIn) }
        }
    }

    private func expectNoLogin(as victim: TestAccount, by thief: TestAccount, in attempt: Attempt) throws {
        let exchange = try phone.send(attempt.answer)
        try exchange.checkJudged()
        if try isIn(attempt, as: victim) {
            // A page that says yes to both names has not said who it is.
            guard try !isIn(attempt, as: thief) else { throw Skip.browserNamesNoUser }
            throw Flaw(exchange, Symptom.browserIsAnotherUser)
        }
        for account in [victim, thief] { try logIn(account) }
    }
}
