import Failures
import Synchronization

/// Lets one thread ask work on another to stop at its next safe point.
package final class Cancellation: Sendable {
    private let flag: Atomic<Bool> = Atomic(false)

    private let observers: Mutex<[@Sendable () -> Void]> = Mutex([])

    package init() {}

    package var isCancelled: Bool { flag.load(ordering: .relaxed) }

    package func cancel() {
        flag.store(true, ordering: .relaxed)
        for observer in observers.withLock({ $0 }) { observer() }
    }

    /// For work that sleeps until something happens. The observer may run more than once.
    package func whenCancelled(_ observer: @escaping @Sendable () -> Void) {
        observers.withLock { $0.append(observer) }
        if isCancelled { observer() }
    }

    package func check() throws(Cancelled) { if isCancelled { throw Cancelled() } }
}

/// The user stopped the work, or closed a prompt.
package struct Cancelled: CodedError {
    package init() {}

    package var code: FailureCode { .declined }
}
