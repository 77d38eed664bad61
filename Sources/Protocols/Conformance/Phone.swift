import Cryptography
import Encodings
import HTTPTransport
import OCRA
import Synchronization
import TiqrClient
import TiqrProtocol

/// The browser's part: it starts an enrolment or a login for a user, and gives the link.
package protocol LinkSupply {
    /// The metadata URL, already admitted by the transport policy.
    func enrollment(for user: String) throws -> WebURL
    func login(for user: String) throws -> AuthenticationChallenge
}

/// An enrolment that the server accepted. It lasts only as long as the run.
struct TestAccount {
    /// The name that fills `{user}`. The server may give the account another identifier.
    let user: String
    let linkURL: WebURL
    let offer: EnrollmentOffer
    let secret: SecretBytes
    let registration: Exchange

    var identifier: String { offer.metadata.user.description }
}

/// The fields of a login, which a check may spoil before they are sent.
struct Answer: Sendable {
    let url: WebURL
    var sessionKey: String
    var user: String
    var response: String
}

/// The app's part, with no keystore and no questions.
final class Phone: Sendable {
    private let http: any Transport
    private let wire: Wire
    /// The user's own changes, to which a check adds its own.
    private let tampering: Tampering
    private let firstStackTrace: Mutex<Exchange?> = Mutex(nil)

    init(http: any Transport, wire: Wire, tampering: Tampering) {
        self.http = http
        self.wire = wire
        self.tampering = tampering
    }

    var exchangeWithStackTrace: Exchange? { firstStackTrace.withLock { $0 } }

    /// The offer is an error unless the reply was usable metadata.
    func fetch(_ linkURL: WebURL) throws -> (Exchange, Result<EnrollmentOffer, any Error>) {
        let request = wire.metadataRequest(linkURL)
        let reply = try http.send(request)
        let exchange = noting(Exchange(request, reply, maskedBody: reply.maskingMetadata(of: linkURL).body))
        return (exchange, Result { try EnrollmentOffer(reply, to: linkURL, under: http.policy) })
    }

    func offer(at linkURL: WebURL) throws -> EnrollmentOffer {
        let (exchange, offer) = try fetch(linkURL)
        do { return try offer.get() } catch let error as EnrollmentError {
            throw PlainPathBroken(exchange: exchange, cause: error)
        }
    }

    /// - Parameter text: Sent in place of the secret's hex digits.
    func register(_ secret: SecretBytes, at url: WebURL, spelled text: String? = nil) throws -> Exchange {
        var tampering = tampering
        if let text { tampering.setFields["secret"] = text }
        let request = try tampering.applied(to: wire.registration(of: secret, at: url))
        let reply = try http.send(request)
        return noting(Exchange(request, reply, maskedBody: try Masking.reply(reply.body, toPostOf: secret, at: url)))
    }

    func enroll(_ user: String, by linkURL: WebURL) throws -> TestAccount {
        let offer = try offer(at: linkURL)
        let secret = try SecretBytes.random(count: Wire.secretBytes)
        let exchange = try register(secret, at: offer.enrollmentURL)
        guard exchange.isAccepted else {
            throw PlainPathBroken(exchange: exchange, cause: EnrollmentError.refused(exchange.meaning, exchange.reply))
        }
        return TestAccount(user: user, linkURL: linkURL, offer: offer, secret: secret, registration: exchange)
    }

    /// The account's correct answer, even if the link names another user.
    func answer(to challenge: AuthenticationChallenge, as account: TestAccount) throws -> Answer {
        let suite = account.offer.metadata.suite
        let input: OCRAInput
        do { input = try challenge.input(for: suite) } catch let error as OCRAError {
            throw PlainPathBroken(
                exchange: account.registration, cause: LoginError.linkDoesNotFit(suite: suite.description, error))
        }
        let response = try account.secret.read { try suite.response(key: $0, input: input) }
        try http.policy.trace?.note(response: response, to: input, in: suite, key: account.secret)
        return Answer(
            url: account.offer.loginURL, sessionKey: challenge.sessionKey, user: account.identifier, response: response)
    }

    func send(_ answer: Answer, changing change: (inout Tampering) -> Void = { _ in }) throws -> Exchange {
        var tampering = tampering
        change(&tampering)
        return try send(tampering.applied(to: request(for: answer)), masking: answer)
    }

    func sendByGET(_ answer: Answer) throws -> Exchange {
        var request = try tampering.applied(to: request(for: answer))
        let form = request.body?.read { String(lossy: $0) } ?? ""
        request.url = try WebURL(Form.adding(form, to: answer.url.text))
        request.body = nil
        request.headers.removeAll { $0.name == "Content-Type" }
        request.hasSecretURL = true
        request.allowsRedirect = { _ in false }
        return try send(request, masking: answer)
    }

    private func request(for answer: Answer) -> HTTPRequest {
        wire.login(at: answer.url, sessionKey: answer.sessionKey, user: answer.user, response: answer.response)
    }

    private func send(_ request: HTTPRequest, masking answer: Answer) throws -> Exchange {
        let reply = try http.send(request)
        return noting(
            Exchange(request, reply, maskedBody: reply.body.replacing(text: answer.response, with: Trace.mask)))
    }

    private func noting(_ exchange: Exchange) -> Exchange {
        if exchange.stackTrace != nil { firstStackTrace.withLock { $0 = $0 ?? exchange } }
        return exchange
    }
}
