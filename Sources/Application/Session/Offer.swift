import CodeSources
import Consent
import Dispatch
import Keystore
import POSIX
import Synchronization
import TiqrClient

/// A delivery that has its place in a queue. Its holder waits for the turn, asks, and then calls `finish`.
package final class Offer: Sendable {
    /// What the queue has said so far.
    private final class Inbox: Sendable {
        let withdrawal: Cancellation = Cancellation()
        let interruption: Cancellation = Cancellation()
        let news: DispatchSemaphore = DispatchSemaphore(value: 0)
        let turn: Mutex<(pause: Int, key: RememberedKey?)?> = Mutex(nil)
        let ending: Mutex<Ruling?> = Mutex(nil)

        func receive(_ ruling: Ruling, inherited: RememberedKey?) {
            defer { news.signal() }
            if case .turn(let pause) = ruling { return turn.withLock { $0 = (pause, inherited) } }
            ending.withLock { $0 = ruling }
            if ruling != .replaced { interruption.cancel() }
            withdrawal.cancel()
        }
    }

    package let delivery: Delivery
    private let seconds: Int?
    private let age: Stopwatch = Stopwatch()
    private let inbox: Inbox = Inbox()
    private let leave: @Sendable (Farewell) -> Void

    /// - Parameter seconds: How long it is worth asking about, from now. Nil sets no limit.
    package init(_ delivery: Delivery, to queue: any OfferQueue, seconds: Int? = nil) {
        self.delivery = delivery
        self.seconds = seconds
        leave = queue.submit(Ticket(delivery, seconds: seconds), tell: inbox.receive)
    }

    /// Ends its question, also when a newer code takes its place.
    package var withdrawal: Cancellation { inbox.withdrawal }
    /// Ends everything. A newer code does not: the rest of a half-typed secret would go somewhere else.
    package var interruption: Cancellation { inbox.interruption }

    package var millisecondsLeft: Int? { seconds.map { $0 * 1000 - age.milliseconds } }

    /// The key that was typed for the code that this one has replaced.
    package var inheritedKey: RememberedKey? { inbox.turn.withLock { $0?.key } }

    /// Returns once its question may be shown.
    package func awaitTurn() throws {
        let deadline: DispatchTime = millisecondsLeft.map { .now() + .milliseconds($0) } ?? .distantFuture
        guard inbox.news.wait(timeout: deadline) == .success else { throw ConsentError.expired }
        if let pause = inbox.turn.withLock({ $0?.pause }) {
            _ = inbox.news.wait(timeout: .now() + .milliseconds(pause))
        }
        try check()
    }

    /// Throws the reason if it has been withdrawn. Such a code is not sent, even if it was approved before its PIN was typed.
    package func check() throws {
        switch inbox.ending.withLock({ $0 }) {
        case nil, .turn: break
        case .replaced: throw ConsentError.replaced
        case .askedAlready: throw ConsentError.askedAlready
        case .spent: throw SourceError.onlySpentCodes
        case .expired: throw ConsentError.expired
        case .locked: throw Cancelled()
        }
    }

    /// For a holder that is about to end.
    package func cancel() { inbox.receive(.locked, inherited: nil) }

    /// - Parameter keystore: The one that was opened for it, if any was.
    package func finish(with keystore: Keystore?) {
        let isReplaced = inbox.ending.withLock { $0 == .replaced }
        let key = isReplaced ? keystore?.rememberedKey ?? inheritedKey : nil
        inbox.turn.withLock { $0 = nil }
        leave(Farewell(spent: keystore?.spent(among: delivery.links).compactMap(\.fingerprint) ?? [], key: key))
    }
}

extension CodeWatcher {
    /// Offers each code that it notices, until it is cancelled.
    ///
    /// - Parameter ask: Gets an offer whose turn has come, on a thread of its own, and has to finish it.
    package func offer(
        to queue: any OfferQueue, seconds: Int? = nil, until cancellation: Cancellation,
        ask: @escaping @Sendable (Offer) -> Void
    ) throws -> Never {
        try run(cancellation: cancellation) { codes in
            let offer = Offer(Delivery(codes, .watched), to: queue, seconds: seconds)
            runInBackground { (try? offer.awaitTurn()) == nil ? offer.finish(with: nil) : ask(offer) }
        }
    }
}
