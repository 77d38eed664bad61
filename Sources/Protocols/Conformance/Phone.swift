import Cryptography
import Dispatch
import Encodings
import Glibc
import HTTPTransport
import OCRA
import POSIX
import Synchronization
import TiqrClient
import TiqrProtocol

/// An enrolment and a secret for it. It lasts only as long as the run.
struct TestAccount {
    let name: String
    let linkURL: WebURL
    let offer: EnrollmentOffer
    var secret: SecretBytes
    /// The POST that the server has answered, or before that the fetch of the metadata.
    var latest: Exchange

    var identifier: String { offer.metadata.user.description }
}

/// The fields of a login, which a check may spoil before they are sent.
struct Answer: Sendable {
    let url: WebURL
    var sessionKey: String
    var user: String
    var response: String
    /// To be masked, should an error page show it.
    var secret: SecretBytes?
}

/// The app's part, with no keystore and no questions.
final class Phone: Sendable {
    private static let settlingMicroseconds: UInt32 = 5000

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

    /// Fetches the metadata, and makes a secret that is not sent yet.
    func account(_ name: String, by linkURL: WebURL) throws -> TestAccount {
        let (exchange, offer) = try fetch(linkURL)
        do {
            return try TestAccount(
                name: name, linkURL: linkURL, offer: offer.get(), secret: .random(count: Wire.secretBytes),
                latest: exchange)
        } catch let error as EnrollmentError { throw PlainPathBroken(exchange: exchange, cause: error) }
    }

    func register(_ secret: SecretBytes, at url: WebURL, changing change: (inout Tampering) -> Void = { _ in }) throws
        -> Exchange
    {
        var tampering = tampering
        change(&tampering)
        let request = try tampering.applied(to: wire.registration(of: secret, at: url))
        let reply = try http.send(request)
        return noting(Exchange(request, reply, maskedBody: try Masking.reply(reply.body, toPostOf: secret, at: url)))
    }

    /// The account's correct answer, even if the link names another user.
    func answer(to challenge: AuthenticationChallenge, as account: TestAccount) throws -> Answer {
        let suite = account.offer.metadata.suite
        let input: OCRAInput
        do { input = try challenge.input(for: suite) } catch let error as OCRAError {
            throw PlainPathBroken(
                exchange: account.latest, cause: LoginError.linkDoesNotFit(suite: suite.description, error))
        }
        let response = try account.secret.read { try suite.response(key: $0, input: input) }
        try http.policy.trace?.note(response: response, to: input, in: suite, key: account.secret)
        return Answer(
            url: account.offer.loginURL, sessionKey: challenge.sessionKey, user: account.identifier, response: response,
            secret: account.secret)
    }

    func send(_ answer: Answer, changing change: (inout Tampering) -> Void = { _ in }) throws -> Exchange {
        var tampering = tampering
        change(&tampering)
        return try send(tampering.applied(to: request(for: answer)), masking: answer)
    }

    /// Sends copies whose last bytes leave together, so that connecting takes nothing away from the race.
    func race(_ answer: Answer, copies: Int) -> [Result<Exchange, any Error>] {
        final class Replies: Sendable { let all: Mutex<[Result<Exchange, any Error>]> = Mutex([]) }
        let (replies, running, ready) = (Replies(), DispatchGroup(), DispatchGroup())
        for _ in 0..<copies { ready.enter() }
        for _ in 0..<copies {
            runInBackground(in: running) { [self] in
                var hasArrived = false
                let reply = Result {
                    var request = try tampering.applied(to: request(for: answer))
                    request.beforeLastByte = {
                        // The server needs a moment to take up each connection.
                        usleep(Self.settlingMicroseconds)
                        if !exchange(&hasArrived, with: true) { ready.leave() }
                        // A server that takes one connection at a time lets no second get this far.
                        _ = ready.wait(timeout: .now() + .milliseconds(250))
                    }
                    return try send(request, masking: answer)
                }
                if !hasArrived { ready.leave() }
                replies.all.withLock { $0.append(reply) }
            }
        }
        running.wait()
        return replies.all.withLock { $0 }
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
        let body = try answer.secret.map { try Masking.reply(reply.body, toPostOf: $0, at: answer.url) } ?? reply.body
        var exchange = Exchange(request, reply, maskedBody: body.replacing(text: answer.response, with: Trace.mask))
        exchange.revealsResponse = ([reply.body] + reply.headers.map(\.value.bytes)).contains { text in
            text.split { !$0.isLetter && !$0.isDigit }.contains { $0.elementsEqual(answer.response.utf8) }
        }
        return noting(exchange)
    }

    private func noting(_ exchange: Exchange) -> Exchange {
        if exchange.stackTrace != nil { firstStackTrace.withLock { $0 = $0 ?? exchange } }
        return exchange
    }
}
