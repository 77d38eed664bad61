import POSIX

/// When to give up waiting: after so long from now, or once cancelled.
package struct BusDeadline: Sendable {
    /// A `Cancellation` wakes nobody, so it is looked at this often.
    private static let cancellationMilliseconds: Int = 100

    private let clock: Stopwatch = Stopwatch()
    private let milliseconds: Int
    private let cancellation: Cancellation?

    package init(seconds: Int, cancellation: Cancellation? = nil) {
        milliseconds = seconds * 1000
        self.cancellation = cancellation
    }

    /// How many milliseconds to wait before asking again. Throws `BusError.timedOut` or `Cancelled` at the end.
    func nextWait() throws -> Int {
        try cancellation?.check()
        let left = milliseconds - clock.milliseconds
        guard left > 0 else { throw BusError.timedOut }
        return cancellation == nil ? left : min(left, Self.cancellationMilliseconds)
    }
}
