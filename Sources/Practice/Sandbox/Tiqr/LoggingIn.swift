import Cryptography
import Encodings
import OCRA
import POSIX

extension TiqrServer {
    /// How long an approval takes to be stored, with the flaw that lets parallel replays in.
    static let raceMilliseconds: Int = 25
    private static let aYear: Int = 365 * 86_400

    /// Nil if the user has not enrolled.
    func beginLogin(user: String?) -> (id: String, Session)? {
        let identifier = user.flatMap { identifiers[$0.bytes] }
        guard identifier != nil || (user == nil && dialect != .privacyidea) else { return nil }
        let alphabet =
            switch suite.questionFormat {
            case .numeric: "0123456789"
            case .hexadecimal: "0123456789abcdef"
            case .alphanumeric: "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
            }
        let key = value(dialect.newSessionKey(), countedWith: .countsSessionKeys)
        let question = OCRAInput(
            question: value(Dialect.random(suite.questionLength, from: alphabet), countedWith: .countsChallenges),
            sessionHex: key,
            numericRule: dialect.version == "2" ? .digitsAsHex : .convert)
        let session = Session(
            link: loginLink(identifier, key: key, challenge: question.question), user: user, identifier: identifier,
            question: question)
        sessions.insert(
            session, at: key, seconds: flaws.contains(.neverExpires) ? Self.aYear : settings.challengeSeconds)
        if flaws.contains(.acceptsOtherChallenge) { recentQuestions = recentQuestions.suffix(15) + [question] }
        return (key, session)
    }

    func logIn(_ request: Request) -> Dialect.Verdict {
        var form = request.method == "GET" && flaws.contains(.acceptsGET) ? request.query : request.form
        if flaws.contains(.acceptsMissingResponse) { form["response"] = form["response"] ?? "" }
        if let name = dialect.missingField(inLogin: form) { return .missingField(name, enrolling: false) }
        return check(form["response"] ?? "", sessionKey: form["sessionKey"] ?? "", identifier: form["userId"])
    }

    /// Judges a response that was typed into the web page.
    func logInOffline(_ response: String, sessionKey: String, user: String?) -> Dialect.Verdict {
        check(response, sessionKey: sessionKey, identifier: user.flatMap { identifiers[$0.bytes] })
    }

    /// Who is logged in in the browser that has this cookie.
    func user(inBrowser cookie: String) -> String? {
        guard let session = browsers[cookie] else { return nil }
        guard session.state != .approved else { return session.user }
        let isOvertaken = flaws.contains(.letsEveryBrowserIn) && lastApproved?.user == session.user
        return isOvertaken ? session.user : nil
    }

    private func check(_ response: String, sessionKey: String, identifier claimed: String?) -> Dialect.Verdict {
        guard let session = sessions[sessionKey], let question = session.question, isOpen(session) else {
            return .staleChallenge
        }
        let takesClaim =
            flaws.isDisjoint(with: [.ignoresUserID, .logsInPostedUser])
            || (flaws.contains(.acceptsOtherUser)
                && claimed.flatMap { tokens[$0.bytes] }.map { accepts(response, to: question, from: $0) } == true)
        let chosen = takesClaim ? claimed ?? session.identifier : session.identifier ?? claimed
        guard let identifier = chosen?.bytes, let token = tokens[identifier] else { return .unknownUser }
        guard session.identifier?.bytes ?? identifier == identifier || flaws.contains(.acceptsOtherUser) else {
            return .wrongUser
        }
        let verdict = count(isRight: accepts(response, to: question, from: token), against: token)
        guard case .accepted = verdict else { return verdict }
        session.state = .approved
        session.user = (flaws.contains(.logsInPostedUser) ? claimed.flatMap { tokens[$0.bytes] } ?? token : token).user
        lastApproved = session
        session.sinceApproval = session.sinceApproval ?? Stopwatch()
        return verdict
    }

    private func isOpen(_ session: Session) -> Bool {
        guard let sinceApproval = session.sinceApproval else { return true }
        return flaws.contains(.acceptsReplay)
            || (flaws.contains(.acceptsParallelReplay) && sinceApproval.milliseconds < Self.raceMilliseconds)
    }

    private func accepts(_ response: String, to question: OCRAInput, from token: Token) -> Bool {
        if flaws.contains(response.isEmpty ? .acceptsMissingResponse : .acceptsWrongResponse) { return true }
        guard let secret = token.secret, !flaws.contains(.refusesLogins) else { return false }
        let rightOnes = ([secret] + [token.formerSecret].compactMap { $0 }).flatMap { key in
            ([question] + recentQuestions).compactMap { try? suite.response(key: key, input: $0) }
        }
        return rightOnes.contains { right in
            flaws.contains(.comparesNumbers)
                ? Double(right) == Double(response) : ConstantTime.equal(right.bytes, response.bytes)
        }
    }

    private func count(isRight: Bool, against token: Token) -> Dialect.Verdict {
        let counts = !flaws.contains(.neverBlocks)
        let limit = counts ? settings.attempts ?? dialect.attempts : nil
        if token.failures >= limit ?? .max || Timestamp.now.seconds < token.suspendedUntil {
            return dialect == .privacyidea && !isRight ? .wrongResponse(attemptsLeft: 0) : .blocked
        }
        token.failures = isRight ? 0 : token.failures + 1
        guard !isRight else { return .accepted }
        if dialect == .eduid, counts, limit == nil {
            token.suspendedUntil = Timestamp.now.seconds + (token.failures - 1) * (token.failures - 1) * 60
        }
        return .wrongResponse(attemptsLeft: limit.map { $0 - token.failures })
    }

    private func loginLink(_ identifier: String?, key: String, challenge: String) -> String {
        if usesUniversalLinks {
            let fields = [
                ("u", identifier), ("s", key), ("q", challenge), ("i", dialect.service), ("v", dialect.version),
            ]
            return "https://sandbox.example.org/tiqrauth/?"
                + Form.encode(fields.compactMap { name, value in value.map { (name, $0) } })
        }
        let user = identifier.map { Form.escape($0) + "@" } ?? ""
        let tail =
            dialect.version.map { "\(dialect.service)/\($0)" } ?? Form.escape(Self.serviceName, spaceAsPlus: false)
        let returnURL = dialect == .ssp ? "?" + Form.escape("https://sandbox.example.org/done") : ""
        return "tiqrauth://\(user)\(dialect.service)/\(key)/\(challenge)/\(tail)\(returnURL)"
    }
}
