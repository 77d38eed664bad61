import Cryptography
import Encodings
import JSONCoding
import OCRA
import POSIX

/// The server's side of enrolment and login.
final class TiqrServer {
    /// An enrolment or a login, from its link to its verdict.
    final class Session {
        enum State: String {
            case pending
            /// The metadata was fetched, and the secret is awaited.
            case fetched
            case enrolled
            case approved
        }

        let link: String
        /// Nil for a login that anyone may answer, until someone does.
        var user: String?
        var state: State = .pending
        var displayName: String = ""
        let identifier: String?
        /// Nil for an enrolment.
        let question: OCRAInput?
        /// Runs from the approval.
        var sinceApproval: Stopwatch?

        init(link: String, user: String?, identifier: String?, question: OCRAInput? = nil) {
            self.link = link
            self.user = user
            self.identifier = identifier
            self.question = question
        }
    }

    /// What the server knows of an enrolled app.
    final class Token {
        let user: String
        /// Nil if what was posted is no secret, so that no response is right.
        let secret: Bytes?
        /// For the flaw that keeps it.
        var formerSecret: Bytes?
        var failures: Int = 0
        var suspendedUntil: Int = 0

        init(user: String, secret: Bytes?) {
            self.user = user
            self.secret = secret
        }
    }

    static let serviceName: String = "Tiqr Sandbox"

    let dialect: Dialect
    let settings: SandboxSettings
    let flaws: Set<Flaw>
    let suite: OCRASuite
    /// By the enrolment key or session key in the link.
    var sessions: Expiring<Session> = Expiring()
    /// Enrolments, by the key in their POST URL.
    var awaitedSecrets: Expiring<Session> = Expiring()
    /// The login that each browser has begun, by its cookie.
    var browsers: Expiring<Session> = Expiring()
    /// For the flaws that take these for the one that is meant.
    var lastEnrollment: Session?
    var lastApproved: Session?
    /// The latest, for the flaw that takes a response to any of them.
    var recentQuestions: [OCRAInput] = []
    // Keyed by bytes, since a String would take two spellings of a name for one user.
    var tokens: [Bytes: Token] = [:]
    var identifiers: [Bytes: String] = [:]

    private var count: Int = 0

    init(_ settings: SandboxSettings) throws {
        self.settings = settings
        dialect = settings.dialect
        flaws = dialect.flaws.union(settings.flaws)
        suite = try settings.suite ?? OCRASuite(dialect.suite)
    }

    var usesUniversalLinks: Bool { settings.usesUniversalLinks || dialect == .eduid }

    /// With that flaw, a number of the same length in place of the random value.
    func value(_ random: String, countedWith flaw: Flaw) -> String {
        guard flaws.contains(flaw) else { return random }
        count += 1
        return String(count).leftPadded(to: random.count, with: "0")
    }

    func reply(_ verdict: Dialect.Verdict, to request: Request) -> Response {
        if verdict.isException, flaws.contains(.showsStackTraces) { return .html(WebPage.stackTrace, status: 500) }
        var response = dialect.reply(verdict, to: request)
        // Late enough that the window is over for a client that waits for this reply.
        if case .accepted = verdict, flaws.contains(.acceptsParallelReplay) {
            response.delayMilliseconds = Self.raceMilliseconds
        }
        return response
    }
}
