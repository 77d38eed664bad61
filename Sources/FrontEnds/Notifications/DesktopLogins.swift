import Agent
import Browser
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
    private let openTerminal: @Sendable (Delivery) throws -> Void
    private let agent: Agent = Agent()
    /// Only one is asked at a time.
    private let open: Mutex<Offer?> = Mutex(nil)
    private let answering: DispatchGroup = DispatchGroup()

    /// - Parameter identity: The id, name or user of the identity to use.
    package init(
        _ flows: Flows, identity: String?, lifetimeSeconds: Int,
        openTerminal: @escaping @Sendable (Delivery) throws -> Void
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

    /// Asks about a page's code. A newer message withdraws the question, and so does the end of the input.
    func answer(_ message: PageMessage, untilThereIsMoreOn input: Descriptor) throws -> Outcome {
        var isWithdrawn: Bool { input.waitUntilReadable(milliseconds: 0) }
        let (delivery, keystore): (Delivery, Keystore?)
        do { (delivery, keystore) = try vet(message) } catch let refusal as PageError where !isWithdrawn {
            // Pages have many pictures, so of all that can be wrong so far only a refusal is shown.
            return try reporting { throw refusal }
        }
        guard !isWithdrawn else { throw Cancelled() }
        let answered = Cancellation()
        defer { answered.cancel() }
        let ending = try answered.descriptor()
        let offer = Offer(delivery, to: agent, seconds: lifetimeSeconds)
        runInBackground {
            _ = Descriptor.readable(among: [input, ending], milliseconds: nil)
            if !answered.isCancelled { offer.cancel() }
        }
        let result = Result { try ask(about: offer, awaitingTurn: true, in: keystore) }
        return try Self.isNews(result) ? reporting(result.get) : result.get()
    }

    /// Offers each code that the watcher finds, until it is cancelled.
    package func serve(
        _ watcher: CodeWatcher, cancellation: Cancellation,
        log: @escaping @Sendable (Result<Outcome, any Error>) -> Void
    ) throws -> Never {
        try watcher.offer(to: agent, seconds: lifetimeSeconds, until: cancellation) { [self] offer in
            let result = Result { try ask(about: offer, awaitingTurn: false) }
            if Self.isNews(result) { log(Result { try reporting(result.get) }) }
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

    /// Where nobody asked us to look, a code that has been used is no news.
    private static func isNews(_ result: Result<Outcome, any Error>) -> Bool {
        if case .failure(SourceError.onlySpentCodes) = result { false } else { true }
    }

    /// Judges the page at once if the keystore opens unasked, so that a relay's code waits for no turn.
    private func vet(_ message: PageMessage) throws -> (Delivery, Keystore?) {
        let delivery = try message.delivery()
        guard case .authentication(let challenge)? = delivery.links.first,
            let keystore = try flows.keystoreOpeningAtOnce()
        else { return (delivery, nil) }
        try LoginFlow(.init(delivery.arrival), in: keystore, flows: flows).vet(challenge)
        return (delivery, keystore)
    }

    private func reporting(_ work: () throws -> Outcome) throws -> Outcome {
        let result = Result(catching: work)
        if let report = Self.report(of: result) { _ = try? NotificationService().show(report) }
        return try result.get()
    }

    private func ask(about offer: Offer, awaitingTurn: Bool, in opened: Keystore? = nil) throws -> Outcome {
        var keystore = opened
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
                flows = try flows.using(isPractice ? nil : keystore ?? inherited(by: offer))
                let opened = try notifier.run(flows.requiredKeystore())
                if !isPractice { keystore = opened }
                delivery = try notifier.run(flows.using(opened).unspent(in: delivery)).delivery
                return try logIn(with: delivery, in: opened, flows: flows, by: notifier, while: offer)
            } catch is Notifier.NeedsTerminal {
                // It starts again there.
            }
        }
        try offer.check()

        try openTerminal(delivery)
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
}
