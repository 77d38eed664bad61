import Consent
import Flows
import TiqrClient
import TiqrProtocol

extension Option {
    static let identity: Option = Option("--identity", "ID", help: "Choose among the identities that fit the link")
    static let offline: Option = Option("--offline", help: "Only print the response, to type into the web page")
    static let changePIN: Option = Option("--change-pin", help: "Set a new PIN, if the server accepts this login")
    static let wrongResponse: Option = Option("--wrong-response", help: "Send a well-formed wrong response")
    static let anyPage: Option = Option(
        "--any-page", help: "Answer this once for a browser-only identity; it always asks")
    static let newPINFile: Option = Option("--new-pin-file", "F", help: "Read the new PIN from F")
}

extension Command {
    static let auth: Command = Command(
        "auth", ["[SOURCE]"], summary: "Approve a login",
        details: """
            The response goes to the address stored at enrolment, never to one in the link, and is sent once. \
            Approve only a login that you started yourself.
            """,
        options: [.identity, .offline, .anyPage, .changePIN, .newPINFile] + Option.source
            + [Option.wrongResponse, .expect, .batch, .jobs].map(\.forTesters),
        examples: ["auth shot.png", "auth --offline 'tiqrauth://...'"]
    ) { context, flows in
        try context.arguments.forbid(.changePIN, with: .offline, .omitField, .setField, .wrongResponse)
        try context.arguments.forbid(.anyPage, with: .batch)
        try context.arguments.allow(.newPINFile, onlyWith: .changePIN)
        if let jobs = try Batch.jobs(in: context, flows: flows) { return try context.logInBatch(jobs: jobs, flows) }
        try context.expecting { try context.openSource(of: .authentication, flows) }
    }

    static let open: Command = Command(
        "open", ["[SOURCE]"], summary: "Enrol or log in, as the code says",
        details: "It always asks, since anything can hand it a link: it is what a click in the browser runs.",
        options: [
            .notify, .expireAfter, .name, .pin, .dropPIN, .replace, .identity, .anyPage, .pause, .deleteSource,
            .fromBrowser,
        ]
            + Option.source,
        examples: ["open --notify --screen"]
    ) { context, flows in
        try context.arguments.allow(.expireAfter, onlyWith: .notify)
        try context.arguments.forbid(.notify, with: .anyPage, .fromBrowser)
        guard !context.arguments.has(.notify) else { return try context.openByNotification(flows) }
        var flows = flows
        flows.attendance.takesCodesFromAnywhere = true
        try context.arguments.has(.fromBrowser) ? context.openHandedOverCode(flows) : context.openSource(of: nil, flows)
    }
}

extension Context {
    func open(_ link: TiqrLink, _ arrival: Arrival, _ flows: Flows) throws {
        switch link {
        case .enrollment(let challenge): try enroll(challenge, arrival, flows)
        case .authentication(let challenge): try logIn(challenge, arrival, flows)
        }
    }

    fileprivate func logIn(_ challenge: AuthenticationChallenge, _ arrival: Arrival, _ flows: Flows) throws {
        let flow = try LoginFlow(loginRequest(arrival), in: run(flows.requiredKeystore()), flows: flows)
        try report(run(flow.start(challenge)))
    }

    func report(_ outcome: LoginFlow.Outcome) throws {
        try Expectation(arguments)?.checkSuccess(outcome.json)
        switch outcome {
        case .response(let response, let identity, let rival):
            if let rival {
                console.warn(
                    "this is the response of --identity \(identity.id), and the account has another stored secret; if the page refuses it, try --identity \(rival.id)"
                )
            }
            try console.result(outcome.json, text: "\(response)")
        case .accepted(let success, let notice):
            if let notice { console.warn(notice.explanation.line) }
            if let other = success.unusedRival {
                console.note(
                    "The server has this secret. If it has only one, drop the other: tiqr-client remove \(other.id)")
            }
            try console.done(outcome.json, success.identity.loggedInMessage(as: console.user(of: success.identity)))
        }
        guard arguments.has(.changePIN) else { return }
        console.note(
            """
            The new PIN is set. Destroy the backups that you made by hand, and make a new one: they keep the secret as it was, and with \
            this keystore they would let a thief test guesses of the PIN.
            """)
    }

    fileprivate func logInBatch(jobs: Int, _ flows: Flows) throws {
        let keystore = try run(flows.existingKeystore())
        let request = loginRequest(.named)
        let flow = try keystore.map { try LoginFlow(request, in: $0, flows: flows) }
        let asks = try flow?.asks ?? false
        try Batch(.authentication, jobs: asks ? 1 : jobs, in: self) { link in
            guard case .authentication(let challenge) = link else { return [:] }
            guard let flow else { throw ChoiceError.nothingFits(challenge, damagedRecords: 0) }
            return try run(flow.start(challenge)).json
        }.run(keystore: asks ? nil : keystore)
    }

    private func loginRequest(_ arrival: Arrival) -> LoginFlow.Request {
        var request = LoginFlow.Request(arrival)
        request.identity = arguments[.identity]
        request.isOffline = arguments.has(.offline)
        request.changesPIN = arguments.has(.changePIN)
        request.allowsAnyPage = arguments.has(.anyPage)
        request.isOneOfMany = arguments.has(.batch)
        return request
    }
}
