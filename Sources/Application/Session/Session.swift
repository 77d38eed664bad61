import Desktop
import POSIX
import Synchronization

/// The one owner of "the keystore is open, and these codes are waiting".
///
/// The agent has one for the desktop, in which `Key` is a master key. The app has one that holds its open keystore.
package final class Session<Key: Sendable>: Sendable {
    private struct State {
        /// By the id of the master key.
        var keys: [String: (key: Key, deadline: Int)] = [:]
        var offers: OfferLine = OfferLine()
        var millisecondsAsleep: Int

        @discardableResult
        mutating func lock() -> Bool {
            defer { keys = [:] }
            offers.withdraw(because: .locked)
            return !keys.isEmpty
        }
    }

    /// The two clocks that tell of sleep are not read at quite the same moment.
    private static var shortestSleepMilliseconds: Int { 1000 }

    private let clock: @Sendable () -> Uptime
    private let state: Mutex<State>
    private let listener: Mutex<SessionLocks?> = Mutex(nil)

    /// It hears of locks only through `hear`.
    package init(clock: @escaping @Sendable () -> Uptime = { .now }) {
        self.clock = clock
        state = Mutex(State(millisecondsAsleep: clock().millisecondsAsleep))
    }

    /// From now on it locks with this machine's screen and sleep.
    ///
    /// - Parameter heard: Runs on another thread, after the session has acted on the event.
    @discardableResult
    package func followMachine(heard: @escaping @Sendable (SessionLocks.Event) -> Void = { _ in }) -> SessionLocks {
        let locks = SessionLocks { [weak self] event in
            self?.hear(event)
            heard(event)
        }
        listener.withLock { $0 = locks }
        return locks
    }

    /// A clock that was set is no lock, but may show that the machine has slept.
    package func hear(_ event: SessionLocks.Event) { change { state, _ in if event != .clockSet { state.lock() } } }

    /// Forgets every key, and withdraws every question. Returns whether there was a key.
    @discardableResult
    package func lock() -> Bool { change { state, _ in state.lock() } }

    package func hold(_ key: Key, id: String, seconds: Int) {
        change { state, now in state.keys[id] = (key, now &+ seconds &* 1000) }
    }

    /// Gives a key that is still held a new deadline.
    package func extend(id: String, seconds: Int) {
        change { state, now in state.keys[id]?.deadline = now + seconds * 1000 }
    }

    package func key(id: String) -> Key? { change { state, _ in state.keys[id]?.key } }

    package func forget(id: String) { change { state, _ in state.keys[id] = nil } }

    package var holdsKey: Bool { change { state, _ in !state.keys.isEmpty } }

    package var holdsNothing: Bool { change { state, now in state.keys.isEmpty && state.offers.isEmpty(at: now) } }

    /// How long its host may sleep before it has to ask again. Nil if only an event can change anything.
    package var millisecondsToNextChange: Int? {
        change { state, now in
            let deadlines =
                state.keys.values.map(\.deadline) + [state.offers.nextDeadline(after: now)].compactMap { $0 }
            return deadlines.min().map { $0 - now }
        }
    }

    /// Every use comes through here, so nothing is given out that sleep or a deadline should have ended.
    private func change<Value: Sendable>(_ body: (inout State, _ now: Int) -> Value) -> Value {
        state.withLock { state in
            let now = clock()
            if now.millisecondsAsleep - state.millisecondsAsleep >= Self.shortestSleepMilliseconds {
                state.millisecondsAsleep = now.millisecondsAsleep
                state.lock()
            }
            state.keys = state.keys.filter { $0.value.deadline > now.milliseconds }
            state.offers.dropOverdue(at: now.milliseconds)
            return body(&state, now.milliseconds)
        }
    }
}

extension Session: OfferQueue {
    package func submit(_ ticket: Ticket, tell: @escaping Listener) -> @Sendable (Farewell) -> Void {
        let id = change { state, now in state.offers.add(ticket, at: now, tell: tell) }
        return { [self] farewell in change { state, now in state.offers.finish(id, farewell, at: now) } }
    }
}
