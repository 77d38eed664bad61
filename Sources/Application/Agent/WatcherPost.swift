import Desktop
import Glibc
import POSIX

/// Keeps a user to one watcher in the background, also while agents come and go.
package struct WatcherPost: Sendable {
    /// When an agent gives way to a newer program's watcher, that one gets the place.
    private static let courtesySeconds: UInt32 = 1

    /// Cancelled at logout, by `desktop remove`, or when another watcher has taken over.
    package let ending: Cancellation = Cancellation()

    /// Where no agent can run, it has to notice the logout by itself.
    private var locks: SessionLocks?

    /// Nil if another process is the watcher.
    package init?() {
        guard case .success(let first) = Result(catching: Agent().seatWatcher) else {
            locks = SessionLocks { [ending] in if $0 == .desktopGone { ending.cancel() } }
            return
        }
        guard let first else { return nil }
        runInBackground { [ending] in
            var seat: Agent.WatcherSeat? = first
            while seat?.awaitEnd() == false {
                sleep(Self.courtesySeconds)
                seat = try? Agent().seatWatcher()
            }
            ending.cancel()
        }
    }
}
