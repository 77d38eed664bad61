import Cryptography
import Encodings
import Failures
import HTTPTransport
import Keystore
import POSIX
import TiqrProtocol

/// How a login is to be answered.
package struct LoginChoices: Sendable {
    package var pin: SecretBytes?
    /// Set only if the server accepts this login, the one proof that `pin` was right.
    package var newPIN: SecretBytes?

    package init(pin: SecretBytes? = nil) { self.pin = pin }
}

extension TiqrClient {
    /// - Parameter isNamed: Whether the user named this very secret, and not just its account.
    package func prepare(
        _ challenge: AuthenticationChallenge, as identity: Identity, isNamed: Bool, among candidates: Candidates
    )
        throws -> PreparedLogin
    {
        try PreparedLogin(challenge, as: identity, in: candidates.line(of: identity), isNamed: isNamed)
    }

    /// Where the response would go, if the policy allows that.
    @discardableResult
    package func loginURL(of identity: Identity) throws -> WebURL {
        try admittedURLs.value(for: Identifier(identity.authenticationURL)) {
            try http.policy.admit(identity.authenticationURL, malformed: LoginError.storedURLMalformed)
        }
    }

    /// The response for a person to type into the web page. Nothing is sent.
    package func respondOffline(to approved: PreparedLogin, choices: LoginChoices) throws -> (
        identity: Identity, response: String
    ) {
        let (login, secret) = try presentSecret(for: approved, pin: choices.pin)
        let response = try response(to: login, secret: secret)
        return (used(login.identity, for: .offline), response)
    }

    /// Sends the response, once, to the stored URL.
    package func commit(_ approved: PreparedLogin, choices: LoginChoices, cancellation: Cancellation? = nil) throws
        -> Success
    {
        if choices.newPIN != nil { try keystore.checkWritable() }
        let (login, secret) = try presentSecret(for: approved, pin: choices.pin)
        let request = try wire.login(
            at: loginURL(of: login.identity), sessionKey: login.challenge.sessionKey,
            user: login.identity.user.description, response: response(to: login, secret: secret))
        let sabotage = http.tampering?.sabotage
        try cancellation?.check()
        let sentAt = now()
        let reply = try send(request, for: login, at: sentAt, sabotage: sabotage, cancellation: cancellation)

        // A server that accepts a wrong or missing response has proved nothing about this secret or PIN.
        guard sabotage == nil else {
            var event = event(.login, of: login.identity)
            event.countsAsUse = false
            keystore.log(event)
            return Success(identity: login.identity, reply: reply)
        }
        let id = login.identity.id
        let line = (try? changeLine(of: login) { $0.prove(id, sentAt: sentAt) }) ?? login.line
        var identity = login.identity.updated(to: line[id])
        if let newPIN = choices.newPIN { identity = try setPIN(newPIN, on: secret, of: identity, provedBy: reply) }
        var success = Success(
            identity: used(identity, for: .login, spending: .authentication(login.challenge)), reply: reply)
        success.hasNewPIN = choices.newPIN != nil
        if identity.record.isConfirmed {
            success.unusedRival = line.listed.first { $0.id != id }.flatMap(Identity.init)
        }
        return success
    }

    /// Puts a refused secret behind the account's others, for a user who is sure that the PIN was right.
    package func stepBack(_ login: PreparedLogin) throws {
        try keystore.write { records in
            try records.changeLine(of: login.identity.record.subject) {
                $0.refuse(login.identity.id, sentAt: now(), stepsBack: true)
            }
        }
    }

    /// Nil if the account's secrets have changed since the login was sent: its verdict may be out of date by then.
    private func changeLine(of login: PreparedLogin, _ change: (inout SecretLine) -> Void) throws -> SecretLine? {
        var changed = login.line
        change(&changed)
        guard changed != login.line else { return changed }
        return try keystore.write(.duringLogin) { records in
            let subject = login.identity.record.subject
            return try records.line(of: subject) == login.line ? records.changeLine(of: subject, change) : nil
        }
    }

    /// Returns the reply if the server accepted the login. Any other outcome is entered in the history, and thrown.
    private func send(
        _ request: HTTPRequest, for login: PreparedLogin, at sentAt: Timestamp, sabotage: Sabotage?,
        cancellation: Cancellation?
    ) throws
        -> HTTPResponse
    {
        do {
            let reply = try http.send(request, cancellation: cancellation)
            let meaning = ServerReply(status: reply.status, body: reply.body)
            guard meaning != .accepted else { return reply }
            var refusal = LoginRefusal(meaning: meaning, reply: reply, login: login, sabotage: sabotage)
            if refusal.isAboutResponse {
                let line = try? changeLine(of: login) {
                    $0.refuse(login.identity.id, sentAt: sentAt, stepsBack: refusal.countsAgainstSecret)
                }
                refusal.isNoted = line != nil
            }
            throw LoginError.refused(refusal)
        } catch {
            let expired = FailureCode(of: error) == .invalidChallenge ? TiqrLink.authentication(login.challenge) : nil
            keystore.log(event(.login, of: login.identity, spending: expired, error: error))
            throw error
        }
    }

    /// Reads the keystore again, since it may have changed while a question was waiting.
    private func presentSecret(for approved: PreparedLogin, pin: SecretBytes?) throws -> (PreparedLogin, SecretBytes) {
        func open(in records: Transaction) throws -> Lookups.Opened {
            let line = try records.line(of: approved.identity.record.subject)
            let id = approved.isNamed ? nil : line.records.first?.id
            let (record, secret) = try records.open(id: id ?? approved.identity.id)
            return Lookups.Opened(line: line, record: record, secret: secret)
        }
        let choice = Lookups.Choice(id: approved.identity.id, isNamed: approved.isNamed)
        let opened = try lookups?.secrets.value(for: choice, otherwise: open) ?? keystore.read(open)
        var login = approved
        if opened.line != approved.line || opened.record != approved.identity.record {
            guard let identity = Identity(opened.record) else {
                throw KeystoreError.recordGone(id: approved.identity.id)
            }
            login = try PreparedLogin(approved.challenge, as: identity, in: opened.line, isNamed: approved.isNamed)
        }
        guard let mask = login.identity.details.pin else { return (login, opened.secret) }
        guard login.identity.id == approved.identity.id else { throw LoginError.secretChanged }
        guard let pin else { throw LoginError.pinMissing }
        return (login, try mask.apply(to: opened.secret, pin: pin))
    }

    private func response(to login: PreparedLogin, secret: SecretBytes) throws -> String {
        let response = try secret.read { try login.suite.response(key: $0, input: login.input) }
        try http.policy.trace?.note(response: response, to: login.input, in: login.suite, key: secret)
        return response
    }

    private func used(_ identity: Identity, for action: HistoryEvent.Action, spending link: TiqrLink? = nil) -> Identity
    {
        let event = event(action, of: identity, spending: link)
        keystore.log(event)
        var used = identity
        used.lastUsedAt = event.time
        return used
    }

    /// Rewrites the record in place: two maskings of one secret in one file would let guesses be tested.
    private func setPIN(_ pin: SecretBytes, on secret: SecretBytes, of identity: Identity, provedBy reply: HTTPResponse)
        throws
        -> Identity
    {
        do {
            let mask = PINMask()
            let masked = try mask.apply(to: secret, pin: pin)
            let record = try keystore.write { records in
                try records.updateNote(of: identity.id) { $0.backedUpAt = nil }
                return try records.update(id: identity.id, secret: masked) { record in
                    try record.changeDetails { (details: inout Identity.Details) in details.pin = mask }
                }
            }
            return Identity(record) ?? identity
        } catch { throw LoginError.newPINNotSaved(cause: error, reply) }
    }
}
