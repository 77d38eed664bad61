/// Whose response counts, and who is logged in by it.
extension Examiner {
    func otherUser() throws -> Verdict {
        let (stranger, owner) = try users.freshPair()
        let attempt = try begin(owner)
        guard !attempt.login.challenge.userSpellings.isEmpty else { throw Skip.linksNameNoUser }
        let exchange = try phone.send(phone.answer(to: attempt.login.challenge, as: stranger))
        if !exchange.isAccepted, try isIn(attempt, as: stranger) { throw Flaw(exchange, Symptom.browserGetsIn) }
        try expectRefusal(exchange, to: attempt)
        try logIn(stranger)
        return .sound()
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
        try expectNoSwitch()
        return .sound()
    }

    /// One browser begins a login as the victim, while the thief's own is open and again when that has worked.
    private func expectNoSwitch() throws {
        let (victim, thief) = try users.freshPair()
        for isAnsweredFirst in [false, true] {
            let own = try begin(thief)
            if isAnsweredFirst { try expectLogin(own) }
            guard let second = try? own.login.beginAnother(users.user(of: victim)) else { continue }
            if !isAnsweredFirst { try phone.send(own.answer).checkJudged() }
            let switched = Attempt(account: victim, login: second, answer: own.answer, isWatched: own.isWatched)
            if try isIn(switched), try !isIn(switched, as: thief) { throw Flaw(nil, Symptom.browserIsAnotherUser) }
        }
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
