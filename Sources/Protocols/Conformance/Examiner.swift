import Cryptography
import HTTPTransport
import TiqrClient
import TiqrProtocol

/// Makes the checks, each with an account of its own, so that no check pays for another's wrong responses.
final class Examiner {
    typealias Verdict = CheckResult.Verdict

    static let malformedSecrets: [String] = ["", String(repeating: "not-hex.", count: 8)]

    let links: any LinkSupply
    let phone: Phone
    let plan: ServerCheck.Plan
    private var turn: Int = 0
    private var latestByUser: [String: TestAccount] = [:]
    private var first: TestAccount?

    init(_ plan: ServerCheck.Plan, links: any LinkSupply, phone: Phone) {
        self.plan = plan
        self.links = links
        self.phone = phone
    }

    func examine(_ check: Check) throws -> Verdict {
        switch check {
        case .enroll: try plainEnrollment()
        case .login: try plainLogin()
        case .metadataOnce: try metadataOnce()
        case .enrollmentSecretDiffers: try enrollmentSecretDiffers()
        case .enrollmentOnce: try enrollmentOnce()
        case .wrongResponse: try wrongResponse()
        case .missingResponse: try missingResponse()
        case .otherSession: try otherSession()
        case .replay: try replay()
        case .parallelReplay: try parallelReplay()
        case .otherUser: try otherUser()
        case .expiry: try expiry()
        case .shortSecret: try refusal(ofSecrets: [Random.hex(bytes: 1)])
        case .malformedSecret: try refusal(ofSecrets: Self.malformedSecrets)
        case .wrongUserID: try wrongUserID()
        case .loginByGET: try loginByGET()
        case .lockout: try lockout()
        case .errorPages: try errorPages()
        }
    }

    /// Whether a plain request still gets a reply, of any kind.
    var isServerThere: Bool {
        do { _ = try phone.fetch(links.enrollment(for: nextUser())) } catch { return !(error is RequestError) }
        return true
    }

    /// The named users in turn, or else a new one.
    func nextUser() -> String {
        defer { turn += 1 }
        return plan.users.isEmpty ? Self.randomUser() : plan.users[turn % plan.users.count]
    }

    static func randomUser() -> String { "check" + Random.hex(bytes: 5) }

    func enroll(_ user: String) throws -> TestAccount {
        let account = try phone.enroll(user, by: links.enrollment(for: user))
        latestByUser[user] = account
        return account
    }

    /// The account that the checks `enroll` and `login` are made with.
    func firstAccount() throws -> TestAccount {
        let account = try first ?? enroll(nextUser())
        first = account
        return account
    }

    /// A newly enrolled account, unless the server does not enrol a named user twice.
    func freshAccount() throws -> TestAccount {
        let user = nextUser()
        do { return try enroll(user) } catch {
            guard !(error is RequestError), let earlier = latestByUser[user] else { throw error }
            return earlier
        }
    }

    /// Starts a login, as far as an app would go along with it.
    func challenge(for account: TestAccount) throws -> AuthenticationChallenge {
        let challenge = try links.login(for: account.user)
        let metadata = account.offer.metadata
        guard challenge.fits(service: metadata.service, user: metadata.user) else {
            throw PlainPathBroken(
                exchange: account.registration,
                cause: LinkForOtherAccount(
                    link: (
                        challenge.serviceSpellings.first?.description ?? "", challenge.userSpellings.first?.description
                    ),
                    metadata: (metadata.service.description, account.identifier)))
        }
        return challenge
    }

    func rightAnswer(for account: TestAccount) throws -> Answer {
        try phone.answer(to: challenge(for: account), as: account)
    }

    /// Shows that the account works, and takes the server's count of its failures back to zero.
    @discardableResult
    func logIn(_ account: TestAccount) throws -> Answer {
        let answer = try rightAnswer(for: account)
        let exchange = try phone.send(answer)
        guard exchange.isAccepted else { throw Skip.rightRequestRefused(exchange) }
        return answer
    }

    /// A refusal counts only if the account logs in afterwards: one that is blocked is refused whatever it sends.
    func judge(_ spoiled: Exchange, of account: TestAccount) throws -> Verdict {
        guard !spoiled.isAccepted else { return .flawed(spoiled) }
        try logIn(account)
        try spoiled.checkJudged()
        return .sound
    }
}
