import Consent
import Flows
import Inventory
import Keystore
import TiqrClient
import TiqrProtocol

extension Option {
    static let name: Option = Option("--name", "N", help: "What to call the identity; the service's name by default")
    static let pin: Option = Option("--pin", help: "Protect it with a PIN that only the server can check")
    static let dropPIN: Option = Option("--no-pin", help: "Replace an identity even if it loses its PIN by that")
    static let replace: Option = Option("--replace", help: "Replace an identity that is already stored")
}

extension Command {
    static let enroll: Command = Command(
        "enroll", ["[SOURCE]"], summary: "Add an identity from an enrolment code",
        details: """
            Creates the keystore if there is none. An enrolment code works once: after a failure or a no, get a new \
            one. The new secret is stored before it is sent, and one that it replaces is kept until a login with the \
            new one has worked.
            """,
        options: [.name, .pin, .dropPIN, .replace] + Option.source
            + [Option.secretFile, .expect, .batch, .jobs].map(\.forTesters),
        examples: ["enroll shot.png", "enroll --pin --name work 'tiqrenroll://https://...'"]
    ) { context, flows in
        if let jobs = try Batch.jobs(in: context, flows: flows) { return try context.enrollBatch(jobs: jobs, flows) }
        try context.expecting { try context.openSource(of: .enrollment, flows) }
    }
}

extension Context {
    func enroll(_ challenge: EnrollmentChallenge, _ arrival: Arrival, _ flows: Flows) throws {
        let request = try enrollmentRequest(arrival, flows)
        let flow = try run(
            EnrollmentFlow.prepare(request, for: challenge, flows: flows) { try flows.keystoreCreatingIfMissing() })
        let success = try run(flow.start(challenge))
        try Expectation(arguments)?.checkSuccess(success.json)
        guard flows.tampering.sendsSecret else {
            return try console.done(success.json, "The server said yes, but no secret was sent, so none is kept.")
        }
        try console.done(success.json, success.identity.enrolledMessage(as: console.user(of: success.identity)))
        console.note("Now finish the enrolment in the browser.")
        switch try? SyncSettings(of: flow.keystore) {
        case let sync? where sync.isFailing: console.warn("it is not in the sync folder, which is \(sync.health)")
        case .some: break
        case nil:
            console.note("Then back up, so that losing this machine does not lock you out: tiqr-client sync FOLDER")
        }
        // The enrolment has succeeded, whatever comes of this.
        if !console.isJSON { try? tidyUp(after: success.identity, flow, flows) }
    }

    private func tidyUp(after identity: Identity, _ flow: EnrollmentFlow, _ flows: Flows) throws {
        guard flows.attendance.asksAboutSlips else { return }
        let twins = try flows.twins(of: identity, in: flow.keystore)
        guard flow.asks else {
            for twin in twins.prefix(1) {
                console.note(
                    "An older identity has the same name. If the service no longer lists it: tiqr-client remove \(twin.id)"
                )
            }
            return
        }
        for twin in try run(flows.offerToRemove(twins: twins[...], from: flow.keystore)) {
            console.note("Removed \(twin.name) (\(twin.user)).")
        }
    }

    fileprivate func enrollBatch(jobs: Int, _ flows: Flows) throws {
        let request = try enrollmentRequest(.named, flows)
        let flow = try run(EnrollmentFlow.prepare(request, in: run(flows.keystoreCreatingIfMissing()), flows: flows))
        // Questions come one at a time, and so do PINs, since masking one takes 64 MiB.
        try Batch(.enrollment, jobs: flow.asks || flow.setsPIN ? 1 : jobs, in: self) { link in
            guard case .enrollment(let challenge) = link else { return [:] }
            return try run(flow.start(challenge)).json
        }.run(keystore: flow.asks ? nil : flow.keystore)
    }

    private func enrollmentRequest(_ arrival: Arrival, _ flows: Flows) throws -> EnrollmentFlow.Request {
        var request = EnrollmentFlow.Request(arrival)
        request.choices.name = try arguments[.name].map(Inventory.validated(name:))
        request.choices.replaces = arguments.has(.replace)
        request.choices.secret = try testersSecret(for: flows)
        request.isOneOfMany = arguments.has(.batch)
        try arguments.forbid(.dropPIN, with: .pin, .pinFile)
        if arguments.has(.pin) || arguments.has(.pinFile) {
            request.pin = .wanted
        } else if arguments.has(.dropPIN) {
            request.pin = .refused
        } else if try file(named: .pinFile) != nil {
            request.pin = .atHandForLogins
        }
        return request
    }
}
