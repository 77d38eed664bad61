import Conformance
import Encodings
import Failures
import HTTPTransport
import POSIX
import TiqrProtocol

/// The web side of a server that is being checked: its pages, or the tester's commands in their place.
package final class ServerPages: WebSide {
    package enum Origin: Sendable {
        /// `{user}` and `{session}` in it are filled in.
        case url(String)
        case command(String)
    }

    package struct Setup: Sendable {
        package let enrollments: Origin
        package let logins: Origin
        package var session: Origin?
        package var sessionText: String?
        package var hooks: [Hook: String] = [:]
        package var headers: [HTTPHeader] = []
        package var commandSeconds: Int = 20

        package init(enrollments: Origin, logins: Origin) {
            self.enrollments = enrollments
            self.logins = logins
        }
    }

    /// Each holds a copy of the trusted certificates.
    private static let mostBrowsers: Int = 16

    private let setup: Setup
    private let policy: TransportPolicy
    /// By user, so that no two share their cookies. The latest used is last.
    private var browsers: [(user: String, browser: TestBrowser)] = []
    /// Whether a login begins in a browser of its own, as it has to if it is to be watched. Some pages need the enrolment's cookies.
    private var beginsInNewBrowser: Bool
    private var lastSessionKey: String?

    /// Refuses a URL that could never be fetched, before anything is enrolled.
    package init(_ setup: Setup, policy: TransportPolicy) throws {
        self.setup = setup
        self.policy = policy
        beginsInNewBrowser = setup.session != nil
        for case .url(let pattern)? in [setup.enrollments, setup.logins, setup.session] {
            _ = try url(pattern, user: "user")
        }
    }

    package var namesUserToEnroll: Bool {
        if case .url(let pattern) = setup.enrollments { pattern.containsBytes("{user}") } else { true }
    }

    package var seesBrowser: Bool { setup.session != nil }

    package func enrollment(for user: TestUser) throws -> WebURL {
        // The old browser may have been logged in since.
        if seesBrowser { browsers.removeAll { $0.user == user.given } }
        guard case (.enrollment(let link), let page) = try link(.enrollment, for: user, in: browser(of: user)) else {
            throw Fault("a link of another kind was chosen")
        }
        return try link.url(under: policy, namedBy: page)
    }

    /// A page may need the user's cookies, or keep one link for them, or have none once they are signed in. So if one
    /// kind of browser gets no new link, the other tries.
    package func login(for user: TestUser) throws -> BegunLogin {
        var login = Result { try begin(for: user, inNewBrowser: beginsInNewBrowser) }
        if case .url = setup.logins, needsOtherBrowser(after: login),
            let other = try? begin(for: user, inNewBrowser: !beginsInNewBrowser)
        {
            beginsInNewBrowser.toggle()
            login = .success(other)
        }
        lastSessionKey = try login.get().challenge.sessionKey
        return try login.get()
    }

    package func run(_ hook: Hook, for user: TestUser) throws -> Bool {
        try setup.hooks[hook].map { try command($0, .hook(hook)).output(for: user) } != nil
    }

    private func needsOtherBrowser(after login: Result<BegunLogin, any Error>) -> Bool {
        switch login {
        case .success(let login): !beginsInNewBrowser && login.challenge.sessionKey == lastSessionKey
        case .failure(let error): FailureCode(of: error) != .timeout
        }
    }

    private func begin(for user: TestUser, inNewBrowser isNew: Bool) throws -> BegunLogin {
        try begin(
            for: user, in: isNew ? TestBrowser(policy: policy, headers: setup.headers) : browser(of: user), isNew: isNew
        )
    }

    private func begin(for user: TestUser, in browser: TestBrowser, isNew: Bool) throws -> BegunLogin {
        guard case (.authentication(let challenge), _) = try link(.authentication, for: user, in: browser) else {
            throw Fault("a link of another kind was chosen")
        }
        return BegunLogin(
            challenge, hasOwnBrowser: isNew,
            isLoggedIn: { [self] in try isLoggedIn(browser, as: $0, session: challenge.sessionKey) },
            beginAnother: { [self] in try begin(for: $0, in: browser, isNew: false) })
    }

    private func isLoggedIn(_ browser: TestBrowser, as user: TestUser, session: String) throws -> Bool {
        switch setup.session {
        case nil: return false
        case .command(let text): return try command(text, .session).succeeds(for: user, session: session)
        case .url(let pattern):
            let text = setup.sessionText.map { Self.fill($0, user: user.name, session: session) }
            // Without a text, the login page that a redirect leads to would count as a yes.
            let page = try browser.fetch(url(pattern, user: user.name, session: session)) { _ in text != nil }
            guard !page.isFromGateway, page.status != 429 else { throw Skip.notJudged(page) }
            return page.isSuccess && text.map { page.body.offset(of: $0) != nil } ?? true
        }
    }

    private func browser(of user: TestUser) -> TestBrowser {
        let browser =
            browsers.first { $0.user == user.given }?.browser ?? TestBrowser(policy: policy, headers: setup.headers)
        browsers = browsers.filter { $0.user != user.given }.suffix(Self.mostBrowsers - 1) + [(user.given, browser)]
        return browser
    }

    private func link(_ kind: ScannedCode.Kind, for user: TestUser, in browser: TestBrowser) throws -> (
        TiqrLink, page: WebURL?
    ) {
        switch kind == .enrollment ? setup.enrollments : setup.logins {
        case .url(let pattern): try browser.link(kind, at: url(pattern, user: user.name))
        case .command(let text): (try command(text, .link(kind)).link(kind, for: user), nil)
        }
    }

    private func command(_ text: String, _ role: TesterCommand.Role) -> TesterCommand {
        TesterCommand(text: text, role: role, seconds: setup.commandSeconds)
    }

    private func url(_ pattern: String, user: String, session: String = "") throws -> WebURL {
        let text = Self.fill(
            pattern, user: Form.escape(user, spaceAsPlus: false), session: Form.escape(session, spaceAsPlus: false))
        return try policy.admit(text, malformed: TransportError.serverIsNoURL)
    }

    private static func fill(_ pattern: String, user: String, session: String) -> String {
        pattern.replacingBytes("{user}", with: user).replacingBytes("{session}", with: session)
    }
}

/// No case quotes a command or a URL, either of which may hold a secret.
package enum ServerLinkError: CodedError {
    /// Without a page it is a command's output.
    case noLink(ScannedCode.Kind, page: (host: String, status: Int)?, cause: any Error)
    case commandFailed(TesterCommand.Role, Subprocess.Ending<Void>)

    package var code: FailureCode {
        switch self {
        case .noLink(_, _, let cause): FailureCode(of: cause)
        case .commandFailed(_, .timedOut): .timeout
        case .commandFailed: .unreadableSource
        }
    }
}
