import Encodings
import HTTPTransport
import OCRA
import POSIX
import Synchronization
import TiqrProtocol

/// A Tiqr server with one user, ann, that answers without a network.
package final class FakeServer: Transport {
    package enum Mishap: Sendable {
        case unreachable
        /// The server acts on the request, but its reply times out.
        case replyLost
        /// The server does not act on the request.
        case reply(Int, String)
    }

    private struct State {
        var secret: Bytes?
        var requests: [String] = []
        var mishap: Mishap?
        var whilePosting: (@Sendable () throws -> Void)?
    }

    package static let origin: String = "https://idp.example.org"
    package static let suite: String = "OCRA-1:HOTP-SHA1-6:QH10-S"
    package static let challenge: String = "a0000054c8"
    /// The response of `countingKey` to that challenge.
    package static let response: String = "061803"

    package let policy: TransportPolicy = TransportPolicy()
    private let state: Mutex<State>

    package init(secret: Bytes? = nil) { state = Mutex(State(secret: secret)) }

    package var secret: Bytes? { state.withLock { $0.secret } }
    /// The paths of the requests that have arrived.
    package var requests: [String] { state.withLock { $0.requests } }

    package func spoilNextPost(_ mishap: Mishap) { state.withLock { $0.mishap = mishap } }

    /// Runs while the next POST is on its way.
    package func duringNextPost(_ body: @escaping @Sendable () throws -> Void) {
        state.withLock { $0.whilePosting = body }
    }

    package func send(_ request: HTTPRequest, cancellation: Cancellation?) throws -> HTTPResponse {
        let url = request.url
        if request.body != nil { try state.withLock { $0.whilePosting.take() }?() }
        let mishap = request.body == nil ? nil : state.withLock { $0.mishap.take() }
        if case .unreachable = mishap {
            throw RequestError(.unreachable("no route"), host: url.host, mayHaveArrived: false)
        }
        state.withLock { $0.requests.append(url.pathAndQuery) }
        if case .reply(let status, let body) = mishap {
            return HTTPResponse(url: url, status: status, body: body.bytes)
        }
        let body = try answer(request)
        if case .replyLost = mishap { throw RequestError(.timeout, host: url.host, mayHaveArrived: true) }
        return HTTPResponse(url: url, status: 200, body: body.bytes)
    }

    private func answer(_ request: HTTPRequest) throws -> String {
        let form = Form.decode((request.body?.read { Bytes($0) } ?? [])[...])
        switch form["operation"] {
        case "register":
            state.withLock { $0.secret = form["secret"].flatMap { Hex.decode($0.utf8) } }
            return "OK"
        case "login":
            guard let secret, form["userId"] == "ann" else { return "INVALID_USER" }
            let input = OCRAInput(question: Self.challenge, sessionHex: form["sessionKey"])
            let expected = try OCRASuite(Self.suite).response(key: secret, input: input)
            return form["response"] == expected ? "OK" : "INVALID_RESPONSE:2"
        default:
            return """
                {"service":{"identifier":"idp","ocraSuite":"\(Self.suite)","authenticationUrl":"\(Self.origin)/login",
                "enrollmentUrl":"\(Self.origin)/enroll"},"identity":{"identifier":"ann"}}
                """
        }
    }
}

/// - Parameter account: As a link spells it: `user@service`, or the service alone.
package func loginText(_ account: String = "ann@idp") -> String {
    "tiqrauth://\(account)/\(sessionKey)/\(FakeServer.challenge)/Portal/2"
}

package func loginLink(_ account: String = "ann@idp") throws -> AuthenticationChallenge {
    guard case .authentication(let challenge) = try TiqrLink(loginText(account)) else { throw LinkError.notTiqr }
    return challenge
}

package func enrollmentLink(at origin: String = FakeServer.origin) throws -> EnrollmentChallenge {
    guard case .enrollment(let challenge) = try TiqrLink("tiqrenroll://\(origin)/metadata") else {
        throw LinkError.notTiqr
    }
    return challenge
}
