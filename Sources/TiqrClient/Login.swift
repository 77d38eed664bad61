import Cryptography
import HTTPTransport
import Keystore
import OCRA
import Support
import TiqrProtocol

/// A login that is ready to be approved. Nothing has been sent.
package struct PreparedLogin: Sendable {
    package let identity: Identity
    package let challenge: AuthenticationChallenge
    /// Another secret of the same account, to name if this one is refused.
    package let fallback: Identity?
    let suite: OCRASuite
    let input: OCRAInput
}

/// How a login is to be answered.
package struct LoginChoices: Sendable {
    package var pin: SecretBytes?
    /// Set only if the server accepts this login, the one proof that `pin` was right.
    package var newPIN: SecretBytes?
    package var sendsWrongResponse: Bool = false

    package init(pin: SecretBytes? = nil) { self.pin = pin }
}

extension TiqrClient {
    /// Checks that the identity can answer the challenge, and unless `offline`, that its server may be contacted.
    package func prepare(
        _ challenge: AuthenticationChallenge, as identity: Identity, among candidates: Candidates, offline: Bool = false
    ) throws -> PreparedLogin {
        let suite: OCRASuite
        let input: OCRAInput
        do {
            suite = try OCRASuite(identity.suite)
            input = try challenge.input(for: suite)
        } catch let error as OCRAError {
            throw Failure(
                .invalidLink, "the link does not fit the suite \(identity.suite): \(error.description)",
                hint: "copy the whole link again, or get a fresh code")
        }
        if !offline { _ = try loginURL(of: identity) }
        let others = candidates.all.filter { $0.record.subject == identity.record.subject && $0.id != identity.id }
        return PreparedLogin(
            identity: identity, challenge: challenge,
            fallback: others.first(where: \.record.isConfirmed) ?? others.first,
            suite: suite, input: input)
    }

    /// The response for a person to type into the web page. Nothing is sent.
    package func respondOffline(to login: PreparedLogin, choices: LoginChoices) throws -> (Identity, response: String) {
        let response = try response(to: login, secret: secret(for: login, pin: choices.pin), choices)
        return (used(login.identity.record, for: "offline"), response)
    }

    /// Sends the response, once, to the stored URL.
    package func commit(_ login: PreparedLogin, choices: LoginChoices, cancellation: Cancellation? = nil) throws
        -> Success
    {
        let identity = login.identity
        if choices.newPIN != nil { try keystore.checkWritable() }
        let secret = try secret(for: login, pin: choices.pin)
        let request = try request(for: login, response: response(to: login, secret: secret, choices))
        try cancellation?.check()
        let reply: HTTPResponse
        do {
            reply = try http.send(request, cancellation: cancellation)
            let meaning = ServerReply(status: reply.status, body: reply.body)
            if var failure = meaning.failure(of: .login(login), reply: reply) {
                if choices.sendsWrongResponse, [.invalidResponse, .refused].contains(failure.code) {
                    failure.hint = "the response was wrong on purpose; leave out --wrong-response to log in"
                }
                throw failure
            }
        } catch {
            keystore.log(Event("login", of: identity.record, host: identity.host, failure: Failure(error)))
            throw error
        }

        var record = identity.record
        // A server that accepts a wrong or missing response has proved nothing about this secret or PIN.
        let isProof = !choices.sendsWrongResponse && !options.omittedFields.contains("response")
        if !record.isConfirmed, isProof {
            record = (try? keystore.write { try confirm(identity, in: $0) }) ?? record
        }
        if let newPIN = choices.newPIN, isProof {
            record = try setPIN(newPIN, on: secret, of: identity, provedBy: reply)
        }
        return Success(identity: used(record, for: "login"), reply: reply)
    }

    private func loginURL(of identity: Identity) throws -> WebURL {
        try http.policy.admit(
            identity.authenticationURL,
            malformed: Failure(.keystoreDamaged, "the identity's login URL is malformed", hint: "enrol again"))
    }

    private func secret(for login: PreparedLogin, pin: SecretBytes?) throws -> SecretBytes {
        let (record, stored) = try keystore.open(id: login.identity.id)
        guard !record.fields["pin"].isNull else { return stored }
        guard let pin else {
            throw Failure(.inputRequired, "this identity has a PIN", hint: "pass --pin-file, or run it on a terminal")
        }
        return try PINMask(stored: record.fields["pin"]).apply(to: stored, pin: pin)
    }

    private func response(to login: PreparedLogin, secret: SecretBytes, _ choices: LoginChoices) throws -> String {
        var response = try secret.read { try login.suite.response(key: $0, input: login.input) }
        if choices.sendsWrongResponse { response = response.dropLast() + (response.last == "0" ? "1" : "0") }
        if let trace = http.policy.trace {
            let rule = login.input.numericRule == .convert ? "converted to hex" : "digits taken as hex"
            trace.note([
                ("OCRA suite", login.suite.description),
                ("OCRA question", login.input.question + (login.suite.questionFormat == .numeric ? " (\(rule))" : "")),
                (
                    "OCRA session",
                    login.challenge.sessionKey + (login.suite.sessionLength == nil ? " (not hashed)" : "")
                ),
                ("OCRA message", Hex.encode(try login.suite.message(for: login.input))),
                ("OCRA key", trace.secret(secret.read { Hex.encode($0) }) + " (\(secret.count) bytes)"),
                ("OCRA response", trace.secret(response)),
            ])
        }
        return response
    }

    private func request(for login: PreparedLogin, response: String) throws -> HTTPRequest {
        func body(_ response: String) -> String {
            form(
                operation: "login",
                [
                    ("sessionKey", login.challenge.sessionKey), ("userId", login.identity.user.description),
                    ("response", response),
                ])
        }
        var request = HTTPRequest(
            try loginURL(of: login.identity), headers: Self.postHeaders, body: .plain(body(response).bytes))
        if http.policy.trace != nil {
            request.maskedBody = body("").replacingBytes("response=", with: "response=" + Trace.mask)
            request.maskReply = { String(lossy: $0.replacing(text: response, with: Trace.mask)) }
        }
        return request
    }

    private func used(_ record: Record, for action: String) -> Identity {
        let event = Event(action, of: record, host: Identity(record: record).host)
        keystore.log(event)
        return Identity(record: record, lastUsedAt: event.time)
    }

    /// Rewrites the record in place: two maskings of one secret in one file would let guesses be tested.
    private func setPIN(
        _ pin: SecretBytes, on secret: SecretBytes, of identity: Identity, provedBy reply: HTTPResponse
    ) throws -> Record {
        do {
            let mask = PINMask()
            let masked = try mask.apply(to: secret, pin: pin)
            return try keystore.write { records in
                try records.updateNote(of: identity.id) { $0.backedUpAt = nil }
                return try records.update(id: identity.id, secret: masked) { $0.fields["pin"] = mask.stored }
            }
        } catch {
            var failure = Failure(error)
            failure.message = "logged in, but saving the new PIN failed: \(failure.message)"
            failure.context = ["reply": reply.json]
            throw failure
        }
    }
}
