import Dispatch
import MessageBus
import POSIX

/// Tells when the screen locks or the machine sleeps, for as long as it is kept.
///
/// It wakes only for a signal. Where a bus or libdbus is missing, it hears only that the machine has woken.
package final class SessionLocks: Sendable {
    package enum Event: Sendable {
        case screenLocked
        /// The machine waits until the handler returns, for as long as logind allows: five seconds by default.
        case aboutToSleep
        /// The wall clock was set, as it also is when the machine wakes.
        case clockSet
        /// A bus or the login session has ended, so a later lock would go unheard.
        case desktopGone
    }

    /// How long a bus or logind may take over one step.
    static let callSeconds: Int = 5

    /// The listeners end when this is closed.
    private let lifeline: Descriptor?
    private let subscribing: DispatchGroup = DispatchGroup()

    /// Returns at once.
    ///
    /// - Parameter handler: Runs on a background thread. One lock is often told several times, and by two threads at once.
    package init(handler: @escaping @Sendable (Event) -> Void) {
        let pipe = try? Descriptor.pipe()
        lifeline = pipe?.writing
        guard let end = pipe?.reading else { return }
        // Each bus has a thread, so that one that hangs does not silence the other.
        listen(with: LogindListener.self, until: end, handler)
        listen(with: ScreensaverListener.self, until: end, handler)
        runInBackground {
            while let waking = try? Uptime.waking() {
                handler(.clockSet)
                guard !Descriptor.readable(among: [waking, end], milliseconds: nil).contains(where: { $0 === end })
                else { return }
            }
        }
    }

    /// Whether the screen is locked now. No signal tells of a lock that came earlier.
    package static var isScreenLocked: Bool {
        (try? ScreensaverListener().isLocked) == true || (try? LogindListener().isLocked) == true
    }

    /// False if a bus is there, but has not yet taken the subscriptions.
    package func waitUntilListening() -> Bool { subscribing.wait(timeout: .now() + .seconds(2)) == .success }

    private func listen<Listener: LockListener>(
        with _: Listener.Type, until end: Descriptor, _ handler: @escaping @Sendable (Event) -> Void
    ) {
        subscribing.enter()
        runInBackground { [subscribing] in
            let listener = Listener.subscribed(unless: end)
            subscribing.leave()
            do { try listener?.listen(until: end, handler) } catch { handler(.desktopGone) }
        }
    }
}

/// One bus on which locks are announced.
protocol LockListener: SendableMetatype {
    init() throws
    func subscribe() throws
    func listen(until end: Descriptor, _ handler: (SessionLocks.Event) -> Void) throws
}

extension LockListener {
    static var deadline: BusDeadline { BusDeadline(seconds: SessionLocks.callSeconds) }

    /// Nil if there is no such bus. One that is slow, as it can be while the desktop starts, is tried again.
    fileprivate static func subscribed(unless end: Descriptor) -> Self? {
        while !end.waitUntilReadable(milliseconds: 0) {
            do {
                let listener = try Self()
                try listener.subscribe()
                return listener
            } catch { guard error as? BusError == .timedOut else { return nil } }
        }
        return nil
    }
}
