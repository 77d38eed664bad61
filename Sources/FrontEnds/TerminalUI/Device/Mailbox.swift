import Dispatch
import Glibc
import POSIX
import Synchronization

/// Runs work on other threads, and wakes the main one for their results and for signals.
final class Mailbox: Worker {
    /// It is made on the main thread and run there. Other threads only hand it on.
    private struct Letter: @unchecked Sendable {
        let open: () -> Void
    }

    let reading: Descriptor
    let writing: Descriptor
    private let waiting: Mutex<[Letter]> = Mutex([])
    private let working: DispatchGroup = DispatchGroup()

    init() throws { (reading, writing) = try Descriptor.pipe() }

    func perform(_ work: @escaping @Sendable () -> Void) { runInBackground(in: working, work) }

    func listen(_ work: @escaping @Sendable () -> Void) { runInBackground(work) }

    /// Gives work that was cancelled a moment to tidy up.
    func waitForWork() { _ = working.wait(timeout: .now() + .seconds(2)) }

    func report(_ result: @escaping () -> Void) {
        let letter = Letter(open: result)
        waiting.withLock { $0.append(letter) }
        try? writing.write([0])
    }

    /// Waits a moment for it to have run, so that the machine does not sleep with the key in memory.
    func runAndWait(_ result: @escaping () -> Void) {
        let hasRun = DispatchSemaphore(value: 0)
        report {
            result()
            hasRun.signal()
        }
        _ = hasRun.wait(timeout: .now() + .seconds(2))
    }

    func suspend() { raise(SIGTSTP) }

    /// Runs the results that are waiting, and returns the signals that came.
    func deliver() -> [Int32] {
        let bytes = (try? reading.read(upTo: 256)) ?? []
        let letters = waiting.withLock { waiting in
            defer { waiting = [] }
            return waiting
        }
        for letter in letters { letter.open() }
        return bytes.filter { $0 != 0 }.map(Int32.init)
    }
}
