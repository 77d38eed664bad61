import Consent
import Cryptography
import Encodings
import Failures
import Inventory
import Keystore
import TiqrClient
import TiqrProtocol

/// Logging in: find the identity, ask for consent and the PIN, and send the response or show it.
package struct LoginFlow: Sendable {
    /// What the caller decided beforehand.
    package struct Request: Sendable {
        package var arrival: Arrival
        /// The id, name or user of the identity to use.
        package var identity: String?
        package var isOffline: Bool = false
        package var changesPIN: Bool = false
        /// Answers also for a browser-only identity. It is then always a question.
        package var allowsAnyPage: Bool = false
        /// Set for a batch. It offers a choice of identity only if it asks about each login, and tries a wrong PIN once.
        package var isOneOfMany: Bool = false

        package init(_ arrival: Arrival) { self.arrival = arrival }
    }

    package enum Outcome: Sendable {
        case accepted(TiqrClient.Success, notice: Caution?)
        /// For the user to type into the page. `rival` is the account's secret to try if the page refuses it.
        case response(String, of: Identity, rival: Identity?)
    }

    private let client: TiqrClient
    private let attendance: Attendance
    private var request: Request
    private let canChoose: Bool
    private let admission: Admission
    private let gate: AccountGate?
    /// An offline response passes through no transport, so `--wrong-response` is applied to it here.
    private let showsWrongResponse: Bool

    package init(_ request: Request, in keystore: Keystore, flows: Flows) throws {
        if request.allowsAnyPage, let obstacle = flows.attendance.obstacle { throw PageError.nobodyToWarn(obstacle) }
        var client = flows.client(for: keystore)
        if request.isOneOfMany { client.keepLookups() }
        self.client = client
        attendance = flows.attendance
        self.request = request
        canChoose = try request.isOneOfMany ? attendance.asks(about: request.arrival) : attendance.canAsk
        admission = Admission(keystore: keystore, page: request.arrival.page, allowsAnyPage: request.allowsAnyPage)
        gate = request.isOneOfMany ? AccountGate() : nil
        showsWrongResponse = flows.tampering.sendsWrongResponse
    }

    /// Whether each login is a question.
    package var asks: Bool { get throws { try request.allowsAnyPage || attendance.asks(about: request.arrival) } }

    /// Throws what `start` would if no identity fits the code and its page, and asks nothing.
    package func vet(_ challenge: AuthenticationChallenge) throws { _ = try candidates(for: challenge) }

    package func start(_ challenge: AuthenticationChallenge) -> Step<Outcome> {
        .work(.findingIdentity) { _ in
            let candidates = try candidates(for: challenge)
            let choose: Step<Outcome>.Next = { try identify(among: candidates, for: challenge) }
            return candidates.damaged > 0 ? .warn(.damagedRecordMayFit, choose) : try choose()
        }
    }

    private func candidates(for challenge: AuthenticationChallenge) throws -> Candidates {
        try admission.narrow(client.candidates(for: challenge))
    }

    private func identify(among candidates: Candidates, for challenge: AuthenticationChallenge) throws -> Step<Outcome>
    {
        @Sendable func proceed(as identity: Identity) throws -> Step<Outcome> {
            try admission.check(identity)
            return try approve(
                client.prepare(challenge, as: identity, isNamed: request.identity == identity.id, among: candidates))
        }
        guard request.identity == nil, candidates.needsChoice, canChoose else {
            return try proceed(as: candidates.resolve(reference: request.identity))
        }
        let shown = Lookalikes.marked(candidates.choices.map { InventoryEntry($0.record) })
        return .choose(.identity(shown)) { try proceed(as: candidates.choices[$0]) }
    }

    private func approve(_ login: PreparedLogin) throws -> Step<Outcome> {
        guard !request.isOffline else { return try approveOffline(login) }
        // A server that may not be contacted can still take a response that is typed into its page.
        do { try client.loginURL(of: login.identity) } catch {
            return .setback(error, [.offline: { try approveOffline(login) }])
        }
        try gate?.check(login)
        return try .approving(.logIn(login, admission.assurance), asks: asks, others: otherAnswers(to: login)) {
            try gather(for: login) { send(login, $0) }
        }
    }

    private func otherAnswers(to login: PreparedLogin) -> [Answer: Step<Outcome>.Next] {
        var others: [Answer: Step<Outcome>.Next] = [.offline: { try gather(for: login) { respondOffline(login, $0) } }]
        if let other = try? login.withFallback() { others[.otherSecret] = { try approve(other) } }
        var changing = self
        changing.request.changesPIN = true
        others[.changePIN] = { [changing] in
            .ask(
                .logInAndChangePIN(login, admission.assurance),
                yes: { try changing.gather(for: login) { changing.send(login, $0) } })
        }
        return others
    }

    private func approveOffline(_ login: PreparedLogin) throws -> Step<Outcome> {
        try .approving(.showResponse(login, admission.assurance), asks: asks) {
            try gather(for: login) { respondOffline(login, $0) }
        }
    }

    /// Asks for the PINs that this login needs.
    private func gather(for login: PreparedLogin, then proceed: @escaping @Sendable (LoginChoices) -> Step<Outcome>)
        throws
        -> Step<Outcome>
    {
        let newPIN: Step<SecretBytes?> = request.changesPIN ? .enterNew(.changedPIN) { .done($0) } : .done(nil)
        return try pin(of: login.identity).then { pin in
            try newPIN.then { newPIN in
                var choices = LoginChoices(pin: pin)
                choices.newPIN = newPIN
                return proceed(choices)
            }
        }
    }

    /// If a space before or after the PIN would count as part of it, warns and asks once more.
    private func pin(of identity: Identity) -> Step<SecretBytes?> {
        guard identity.hasPIN else { return .done(nil) }
        return .enter(.pin(identity)) { pin in
            guard identity.countsSpaceAroundPIN, pin.read({ $0.trimmed.count < $0.count }) else { return .done(pin) }
            return .warn(.spaceAroundPIN) { .enter(.pin(identity)) { .done($0) } }
        }
    }

    private func respondOffline(_ login: PreparedLogin, _ choices: LoginChoices) -> Step<Outcome> {
        .work(.computingResponse) { _ in
            let (identity, response) = try client.respondOffline(to: login, choices: choices)
            let shown = showsWrongResponse ? Tampering.wrong(insteadOf: response) : response
            return .done(.response(shown, of: identity, rival: login.promisingRival))
        }
    }

    private func send(_ login: PreparedLogin, _ choices: LoginChoices) -> Step<Outcome> {
        .work(.loggingIn) { cancellation in
            func commit() throws -> TiqrClient.Success {
                try client.commit(login, choices: choices, cancellation: cancellation)
            }
            do {
                let success = try gate?.pass(login, commit) ?? commit()
                return .done(.accepted(success, notice: admission.noteLogin(of: success.identity)))
            } catch {
                return .setback(error, recoveries(from: error, login, choices))
            }
        }
    }

    private func recoveries(
        from error: any Error, _ login: PreparedLogin, _ choices: LoginChoices
    ) -> [Recovery: Step<Outcome>.Next] {
        if [.unreachable, .timeout, .tls].contains(FailureCode(of: error)) {
            return [.offline: { respondOffline(login, choices) }]
        }
        guard case LoginError.refused(let refusal) = error, case .invalidResponse = refusal.meaning,
            refusal.mayBeTriedAgain, refusal.login.identity.hasPIN, attendance.isAttended
        else { return [:] }
        // A wrong PIN and a wrong secret look the same, so the user says which to try.
        var named = refusal.login
        named.isNamed = true
        var ways: [Recovery: Step<Outcome>.Next] = [
            .tryAgain: { [named] in try gather(for: named) { send(named, $0) } }
        ]
        if refusal.untriedRival != nil {
            ways[.otherSecret] = {
                .work(.switchingSecret) { _ in
                    try client.stepBack(refusal.login)
                    return start(login.challenge)
                }
            }
        }
        return ways
    }
}
