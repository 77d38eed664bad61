import Cryptography
import Glibc
import HTTPTransport
import POSIX
import TiqrClient
import TiqrProtocol

/// A login that has been begun, with its right answer.
struct Attempt {
    let account: TestAccount
    let login: BegunLogin
    var answer: Answer
    /// False if its browser cannot be seen, or was logged in before it began.
    var isWatched: Bool
}

/// Makes the checks. Each wrong request gets an account of its own and is followed by a right one, so no limit is reached.
final class Examiner {
    typealias Verdict = CheckResult.Verdict

    static let malformedSecrets: [String] = ["", String(repeating: "not-hex.", count: 8)]
    /// A server may log the browser in a little after it has answered the app.
    private static let loginDelayMilliseconds: Int = 1000
    private static let pollMilliseconds: Int = 100

    let web: any WebSide
    let phone: Phone
    let users: Users
    let plan: ServerCheck.Plan
    /// Those of the logins that have worked, in order.
    private(set) var answered: [(name: String, link: AuthenticationChallenge)] = []
    /// How often a browser has been asked who is logged in.
    private(set) var looks: Int = 0
    /// The longest that a browser has taken to be logged in. A no counts only after that long.
    private var lagMilliseconds: Int = 0
    /// Whether the browser's page shows a user by the metadata's id. Nil until one has been seen logged in.
    private var browserShowsIdentifier: Bool?

    init(_ plan: ServerCheck.Plan, web: any WebSide, phone: Phone) {
        self.plan = plan
        self.web = web
        self.phone = phone
        users = Users(named: plan.users, web: web, phone: phone)
    }

    func examine(_ check: Check) throws -> Verdict {
        switch check {
        case .enroll: try plainEnrollment()
        case .login: try plainLogin()
        case .metadataOnce: try metadataOnce()
        case .enrollmentSecretDiffers: try enrollmentSecretDiffers()
        case .enrollmentOnce: try enrollmentOnce()
        case .enrollmentKeys: try enrollmentKeys()
        case .wrongResponse: try wrongResponse()
        case .missingResponse: try missingResponse()
        case .refusedSecret: try refusedSecret()
        case .secretOwner: try secretOwner()
        case .oldSecret: try oldSecret()
        case .noSecret: try noSecret()
        case .otherSession: try otherSession()
        case .replay: try replay()
        case .parallelReplay: try parallelReplay()
        case .otherUser: try otherUser()
        case .otherBrowser: try otherBrowser()
        case .browserUser: try browserUser()
        case .expiry: try expiry()
        case .randomChallenge: try randomChallenge()
        case .randomSessionKey: try randomSessionKey()
        case .randomEnrollmentKey: try randomEnrollmentKey()
        case .numericResponse: try numericResponse()
        case .shortSecret: try refusal(ofSecrets: [1, 8].map(Random.hex(bytes:)))
        case .malformedSecret: try refusal(ofSecrets: Self.malformedSecrets + [nil])
        case .wrongUserID: try wrongUserID()
        case .loginByGET: try loginByGET()
        case .errorPages: try errorPages()
        case .lockout: try lockout()
        }
    }

    /// Whether a plain request still gets a reply, of any kind.
    var isServerThere: Bool {
        do { _ = try users.begin() } catch { return !(error is RequestError) }
        return true
    }

    /// Starts a login, as far as an app would go along with it.
    func begin(_ account: TestAccount) throws -> Attempt {
        let login = try web.login(for: users.user(of: account))
        let (link, metadata) = (login.challenge, account.offer.metadata)
        guard link.fits(service: metadata.service, user: metadata.user) else {
            let names = (link.serviceSpellings.first?.description ?? "", link.userSpellings.first?.description)
            throw PlainPathBroken(
                exchange: account.latest,
                cause: LinkForOtherAccount(link: names, metadata: (metadata.service.description, account.identifier)))
        }
        let isWatched = try web.seesBrowser && (login.hasOwnBrowser || !shows(account, in: login))
        return Attempt(
            account: account, login: login, answer: try phone.answer(to: link, as: account), isWatched: isWatched)
    }

    /// Whether its browser is logged in, as its own user unless another is named.
    func isIn(_ attempt: Attempt, as account: TestAccount? = nil) throws -> Bool {
        guard attempt.isWatched else { return false }
        usleep(UInt32(lagMilliseconds) * 1000)
        return try shows(account ?? attempt.account, in: attempt.login)
    }

    /// Sends the right answer, and throws a `Flaw` unless it logs the user in.
    func expectLogin(_ attempt: Attempt) throws {
        let exchange = try phone.send(attempt.answer)
        guard exchange.isAccepted else {
            try exchange.checkJudged()
            throw Flaw(
                exchange, Symptom.rightResponseRefused(startsWithZero: attempt.answer.response.first == "0", nil))
        }
        for waited in stride(from: 0, through: Self.loginDelayMilliseconds, by: Self.pollMilliseconds) {
            if try !attempt.isWatched || shows(attempt.account, in: attempt.login) {
                if waited > 0 { lagMilliseconds = max(lagMilliseconds, waited + Self.pollMilliseconds) }
                return answered.append((attempt.account.name, attempt.login.challenge))
            }
            usleep(UInt32(Self.pollMilliseconds) * 1000)
        }
        throw Flaw(exchange, Symptom.browserStaysOut)
    }

    /// Shows that the account works, and takes the server's count of its failures back to zero.
    @discardableResult
    func logIn(_ account: TestAccount) throws -> Attempt {
        let attempt = try begin(account)
        do { try expectLogin(attempt) } catch let flaw as Flaw { throw Skip.rightRequestFails(flaw) }
        return attempt
    }

    /// Throws a `Flaw` if the reply says yes, or the browser is logged in all the same.
    ///
    /// A refusal counts only if the account logs in afterwards: one that is blocked is refused whatever it sends.
    func expectRefusal(_ spoiled: Exchange, to attempt: Attempt, _ probe: Probe? = nil) throws {
        guard !spoiled.isAccepted else { throw Flaw(spoiled, probe.map(Symptom.wasAccepted)) }
        guard try !isIn(attempt) else { throw Flaw(spoiled, Symptom.browserGetsIn) }
        try logIn(attempt.account)
        try spoiled.checkJudged()
    }

    /// Nil if the server hangs up on a request that no app would send. That is ugly, but it is no yes.
    func unlessDropped<Reply>(_ send: () throws -> Reply) throws -> Reply? {
        do { return try send() } catch let error as RequestError
            where error.mayHaveArrived && error.code == .unreachable
        { return nil }
    }

    private func shows(_ account: TestAccount, in login: BegunLogin) throws -> Bool {
        looks += 1
        var user = users.user(of: account)
        let ways = account.name == account.identifier ? [false] : [user.goesByIdentifier, !user.goesByIdentifier]
        for byIdentifier in browserShowsIdentifier.map({ [$0] }) ?? ways {
            user.goesByIdentifier = byIdentifier
            guard try login.isLoggedIn(user) else { continue }
            browserShowsIdentifier = byIdentifier
            return true
        }
        return false
    }
}
