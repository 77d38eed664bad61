import Conformance
import Encodings
import Failures
import HTTPTransport
import POSIX
import TiqrProtocol

/// The links of a server that is being checked, from its pages or from the tester's commands.
package final class ServerLinks: LinkSupply {
    package enum Origin: Sendable {
        /// `{user}` in it stands for the user.
        case url(String)
        case command(String)
    }

    private let enrollments: Origin
    private let logins: Origin
    private let policy: TransportPolicy
    private let headers: [HTTPHeader]
    private let commandSeconds: Int
    /// By user, so that no two share their cookies.
    private var browsers: [String: HTTPClient] = [:]
    private var lastSessionKey: String?

    /// Refuses a URL that could never be fetched, before anything is enrolled.
    package init(
        enrollments: Origin, logins: Origin, policy: TransportPolicy, headers: [HTTPHeader], commandSeconds: Int
    ) throws {
        self.enrollments = enrollments
        self.logins = logins
        self.policy = policy
        self.headers = headers
        self.commandSeconds = commandSeconds
        for case .url(let pattern) in [enrollments, logins] { _ = try url(pattern, for: "user") }
    }

    package func enrollment(for user: String) throws -> WebURL {
        guard case (.enrollment(let link), let page) = try link(.enrollment, from: enrollments, for: user) else {
            throw Fault("a link of another kind was chosen")
        }
        return try link.url(under: policy, namedBy: page)
    }

    /// A page may keep its link for as long as a browser's session lasts, or have none once that is signed in. Then
    /// another browser tries.
    package func login(for user: String) throws -> AuthenticationChallenge {
        var link = Result { try startLogin(for: user) }
        let isUseless =
            switch link {
            case .success(let link): link.sessionKey == lastSessionKey
            case .failure(let error): error is ServerLinkError
            }
        if isUseless, case .url = logins, let old = browsers.removeValue(forKey: user) {
            if let fresh = try? startLogin(for: user) { link = .success(fresh) } else { browsers[user] = old }
        }
        lastSessionKey = try link.get().sessionKey
        return try link.get()
    }

    private func startLogin(for user: String) throws -> AuthenticationChallenge {
        guard case (.authentication(let link), _) = try link(.authentication, from: logins, for: user) else {
            throw Fault("a link of another kind was chosen")
        }
        return link
    }

    private func link(_ kind: ScannedCode.Kind, from origin: Origin, for user: String) throws -> (
        TiqrLink, page: WebURL?
    ) {
        var page: HTTPResponse?
        let content: Bytes
        switch origin {
        case .url(let pattern):
            page = try fetch(url(pattern, for: user), as: user)
            content = page?.body ?? []
        case .command(let text): content = try output(of: text, for: user, kind)
        }
        do {
            // A command may print the path of a picture, but a server must not name a file of ours.
            let source = page == nil ? CodeSource(printed: content) : .content(content)
            return (try source.scan().onlyLink(of: kind), page?.url)
        } catch let error where FailureCode(of: error).category == .input {
            throw ServerLinkError.noLink(kind, page: page.map { ($0.url.authority, $0.status) }, cause: error)
        }
    }

    private func url(_ pattern: String, for user: String) throws -> WebURL {
        try policy.admit(
            pattern.replacingBytes("{user}", with: Form.escape(user, spaceAsPlus: false)),
            malformed: TransportError.serverIsNoURL)
    }

    private func fetch(_ url: WebURL, as user: String) throws -> HTTPResponse {
        let browser = browsers[user] ?? HTTPClient(policy: policy, keepsCookies: true)
        browsers[user] = browser
        var request = HTTPRequest(url)
        request.givenHeaders = headers
        request.hasSecretURL = true
        return try browser.send(request)
    }

    private func output(of command: String, for user: String, _ kind: ScannedCode.Kind) throws -> Bytes {
        var shell = Subprocess("/usr/bin/env", ["TIQR_USER=" + user, "/bin/sh", "-c", command])
        shell.seconds = commandSeconds
        shell.errors = .shown
        shell.hasOwnGroup = true
        let ending = try shell.run()
        guard case .exited(status: 0, let output) = ending else {
            throw ServerLinkError.commandFailed(kind, ending.map { _ in })
        }
        return output
    }
}

/// No case quotes a command or a URL, either of which may hold a secret.
package enum ServerLinkError: CodedError {
    /// Without a page it is a command's output.
    case noLink(ScannedCode.Kind, page: (host: String, status: Int)?, cause: any Error)
    case commandFailed(ScannedCode.Kind, Subprocess.Ending<Void>)

    package var code: FailureCode {
        switch self {
        case .noLink(_, _, let cause): FailureCode(of: cause)
        case .commandFailed(_, .timedOut): .timeout
        case .commandFailed: .unreadableSource
        }
    }
}

extension CodeSource {
    fileprivate init(printed output: Bytes) {
        let path = String(lossy: output.prefix(4096).trimmed)
        self = Files.isRegular(path) && !output.contains(0) ? .file(path) : .content(output)
    }
}
