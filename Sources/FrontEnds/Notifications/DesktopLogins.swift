import Agent
import CodeSources
import Consent
import Desktop
import Dispatch
import Flows
import Keystore
import POSIX
import SafeText
import Session
import Setup
import Synchronization
import Unlocking
import Wording

/// Answers codes with no terminal. What a notification cannot ask is handed over to one.
package final class DesktopLogins: Sendable {
    package enum Outcome: Sendable {
        case login(LoginFlow.Outcome, causeOfOfflineResponse: (any Error)? = nil)
        case handedOver
    }

    /// No server is known to keep a challenge for longer, except eduID.
    package static let usualLifetimeSeconds: Int = 180

    private let flows: Flows
    private let identity: String?
    private let lifetimeSeconds: Int
    private let openTerminal: @Sendable ([ScannedCode]) throws -> Void
    private let agent: Agent = Agent()
    /// Only one is asked at a time.
    private let open: Mutex<Offer?> = Mutex(nil)
    private let answering: DispatchGroup = DispatchGroup()

    /// - Parameter identity: The id, name or user of the identity to use.
    package init(
        _ flows: Flows, identity: String?, lifetimeSeconds: Int,
        openTerminal: @escaping @Sendable ([ScannedCode]) throws -> Void
    ) {
        var flows = flows
        flows.attendance = .inPerson
        flows.unlockOptions.command?.sharesStreams = false
        flows.unlockOptions.patienceSeconds = UnlockOptions.personSeconds
        self.flows = flows
        self.identity = identity
        self.lifetimeSeconds = lifetimeSeconds
        self.openTerminal = openTerminal
    }

    /// Asks about what `read` finds, and shows what came of it, since nobody sees this program's output.
    package func answer(_ read: () throws -> Delivery) throws -> Outcome {
        try reporting { try ask(about: Offer(read(), to: agent, seconds: lifetimeSeconds), awaitingTurn: true) }
    }

    /// Offers each code that the watcher finds, until it is cancelled.
    package func serve(
        _ watcher: CodeWatcher, cancellation: Cancellation,
        log: @escaping @Sendable (Result<Outcome, any Error>) -> Void
    ) throws -> Never {
        try watcher.offer(to: agent, seconds: lifetimeSeconds, until: cancellation) { [self] offer in
            let result = Result { try ask(about: offer, awaitingTurn: false) }
            // Nobody asked the watcher to look, so a code that has been used is no news.
            if case .failure(SourceError.onlySpentCodes) = result { return }
            log(Result { try reporting(result.get) })
        }
    }

    /// For a program that is ending: a button must not stay when nothing is behind it.
    package func withdrawQuestion() {
        open.withLock { $0?.cancel() }
        _ = answering.wait(timeout: .now() + .seconds(2))
    }

    /// Says what no question can, such as why the watcher has stopped.
    package static func announce(_ summary: DisplayText, _ body: DisplayText) {
        _ = try? NotificationService().show(.init(summary: summary.description, body: body.description))
    }

    private func reporting(_ work: () throws -> Outcome) throws -> Outcome {
        let result = Result(catching: work)
        if let report = Self.report(of: result) { _ = try? NotificationService().show(report) }
        return try result.get()
    }

    private func ask(about offer: Offer, awaitingTurn: Bool) throws -> Outcome {
        var keystore: Keystore?
        open.withLock { $0 = offer }
        answering.enter()
        defer {
            offer.finish(with: keystore)
            answering.leave()
        }
        if awaitingTurn { try offer.awaitTurn() }
        guard !SessionLocks.isScreenLocked else { throw Cancelled() }
        var (delivery, flows) = PracticeLogin.answering(offer.delivery) ?? (offer.delivery, flows)
        let isPractice = try flows.access.path != self.flows.access.path
        // Not before the code is read: starting the service could put something over it.
        if delivery.codes.contains(where: { $0.kind == .authentication }), let service = try? NotificationService(),
            service.hasActions
        {
            let notifier = Notifier(service, for: offer)
            do {
                flows = try flows.using(isPractice ? nil : inherited(by: offer))
                let opened = try notifier.run(flows.requiredKeystore())
                if !isPractice { keystore = opened }
                delivery = try notifier.run(flows.using(opened).unspent(in: delivery)).delivery
                return try logIn(with: delivery, in: opened, flows: flows, by: notifier, while: offer)
            } catch is Notifier.NeedsTerminal {
                // It starts again there.
            }
        }
        try offer.check()

        try openTerminal(delivery.codes)
        return .handedOver
    }

    private func inherited(by offer: Offer) throws -> Keystore? {
        try offer.inheritedKey.flatMap { try KeystoreFile.open(flows.access.path)?.unlock(with: $0) }
    }

    private func logIn(
        with delivery: Delivery, in keystore: Keystore, flows: Flows, by notifier: Notifier, while offer: Offer
    ) throws
        -> Outcome
    {
        guard delivery.codes.count == 1, case .authentication(let challenge)? = delivery.links.first else {
            throw Notifier.NeedsTerminal()
        }
        var request = LoginFlow.Request(delivery.arrival)
        request.identity = identity
        let outcome = try notifier.run(LoginFlow(request, in: keystore, flows: flows).start(challenge).whileOpen(offer))
        return .login(outcome, causeOfOfflineResponse: notifier.causeOfOfflineResponse)
    }

    /// The user knows of a no that they gave themselves.
    private static func report(of result: Result<Outcome, any Error>) -> NotificationService.Content? {
        func content(_ summary: DisplayText, _ lines: [DisplayText]) -> NotificationService.Content {
            NotificationService.Content(summary: summary.description, body: lines.joined(separator: "\n").description)
        }
        switch result {
        case .success(.handedOver), .failure(is Cancelled), .failure(is ConsentError): return nil
        case .success(.login(.accepted(let success), _)):
            return content("Logged in", [success.identity.loggedInMessage()])
        case .success(.login(.response(let response, _, _), let cause)):
            let lines = cause.map { [Explanation($0).message.asSentence] } ?? []
            var report = content(
                "Offline response: \(response)",
                lines + ["If the login page takes a one-time code, type \(response) there."])
            report.seconds = usualLifetimeSeconds
            return report
        case .failure(let error):
            let explanation = Explanation(error)
            return content(
                "Not logged in", [explanation.message.asSentence] + explanation.remedies.compactMap(\.words?.asSentence)
            )
        }
    }
}

extension Remedy {
    /// Nil where it takes a terminal's flags to say.
    fileprivate var words: DisplayText? {
        switch self {
        case .advice(let text), .commandLine(let text): text
        case .enrollFirst: "enrol first, with the service's enrolment code"
        case .undoRemoval(let id): "tiqr-client recover \(id) brings it back"
        case .restoreOrEnroll: "restore a backup, or enrol again"
        case .nextSecret: "this account has another stored secret, which the next login tries; give the same code again"
        default: nil
        }
    }
}
