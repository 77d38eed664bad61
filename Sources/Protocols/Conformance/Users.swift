import Cryptography
import HTTPTransport
import TiqrClient

/// The run's throw-away users, and their enrolments.
final class Users {
    /// Every enrolment that has been accepted, in order.
    private(set) var enrolled: [TestAccount] = []
    /// Whether login pages and hooks know a user by the metadata's id, and not by the name that the run has given.
    var goByIdentifier: Bool

    private let named: [String]
    private let web: any WebSide
    private let phone: Phone
    private var turn: Int = 0
    /// Those that the server holds a secret for.
    private var present: [String: TestAccount] = [:]

    init(named: [String], web: any WebSide, phone: Phone) {
        self.named = named
        self.web = web
        self.phone = phone
        goByIdentifier = !web.namesUserToEnroll
    }

    static func randomName() -> String { "check" + Random.hex(bytes: 5) }

    /// The named users in turn, or else a new one.
    func nextName() -> String {
        defer { turn += 1 }
        return named.isEmpty ? Self.randomName() : named[turn % named.count]
    }

    /// Who goes on after a refusal: a named user, to show that they still can, or else a new one, whose name is free.
    func successor(of name: String) -> String { named.isEmpty ? Self.randomName() : name }

    func user(of account: TestAccount) -> TestUser {
        TestUser(given: account.name, identifier: account.identifier, goesByIdentifier: goByIdentifier)
    }

    func link(for name: String) throws -> WebURL {
        let newcomer = TestUser(given: name)
        if let earlier = present[name], try web.run(.reset, for: user(of: earlier)) { present[name] = nil }
        do { return try web.enrollment(for: newcomer) } catch let error
            where !(error is RequestError) && present[name] == nil
        {
            // The server may know this user from an earlier run, or from an enrolment that was only begun.
            guard (try? web.run(.reset, for: newcomer)) == true else { throw error }
            return try web.enrollment(for: newcomer)
        }
    }

    /// As far as the metadata.
    func begin(_ name: String? = nil) throws -> TestAccount {
        let name = name ?? nextName()
        return try phone.account(name, by: link(for: name))
    }

    /// - Parameter meanwhile: Runs between the POST and the tester's finish command.
    @discardableResult
    func complete(_ begun: TestAccount, meanwhile: () throws -> Void = {}) throws -> TestAccount {
        var account = begun
        account.latest = try phone.register(account.secret, at: account.offer.enrollmentURL)
        guard account.latest.isAccepted else {
            throw PlainPathBroken(
                exchange: account.latest, cause: EnrollmentError.refused(account.latest.meaning, account.latest.reply))
        }
        enrolled.append(account)
        note(account)
        try meanwhile()
        try web.run(.finish, for: user(of: account))
        return account
    }

    /// Records a secret that the server has taken, whether or not it should have.
    func note(_ account: TestAccount) { present[account.name] = account }

    @discardableResult
    func enroll(_ name: String? = nil) throws -> TestAccount { try complete(begin(name)) }

    /// The account that the checks `enroll` and `login` are made with.
    func first() throws -> TestAccount { try enrolled.first.map { present[$0.name] ?? $0 } ?? enroll() }

    /// A newly enrolled account, unless the server does not enrol a named user twice.
    func fresh(_ name: String? = nil) throws -> TestAccount {
        let name = name ?? nextName()
        do { return try enroll(name) } catch {
            guard !(error is RequestError), let earlier = present[name] else { throw error }
            return earlier
        }
    }

    func freshPair() throws -> (TestAccount, TestAccount) {
        guard named.count != 1 else { throw Skip.noSecondUser }
        let pair = try (fresh(), fresh())
        guard pair.0.identifier != pair.1.identifier else { throw Skip.noSecondUser }
        return pair
    }
}
