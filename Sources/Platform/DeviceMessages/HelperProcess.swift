import CLinux
import Cryptography
import Failures
import Glibc
import POSIX

/// The life of a device's helper: one request on stdin, one reply on stdout.
///
/// It does without the `POSIX` module, which would link FoundationEssentials into each helper.
package enum HelperProcess {
    /// How long a helper may take to leave its device tidy once it is told to stop.
    package static let graceSeconds: Int = 1
    private static let stopSignals: [Int32] = [SIGTERM, SIGINT, SIGHUP]

    package static func serve(_ answer: (inout Message) throws -> any MessagePart) -> Never {
        do {
            try prepare()
            var request = try Message(decoding: readInput())
            let reply: Message
            do { reply = try Message(Refusal?.none, answer(&request)) } catch let refusal as Refusal {
                reply = try Message(Refusal?.some(refusal))
            }
            try reply.encoded().read(writeOutput)
        } catch {
            _exit(EXIT_FAILURE)
        }
        _exit(EXIT_SUCCESS)
    }

    /// From now on a signal to stop interrupts a wait, and ends the process only after `graceSeconds`.
    package static func allowTimeToTidy() {
        for number in stopSignals where !linux_is_signal_ignored(number) {
            signal(number) { _ in alarm(UInt32(HelperProcess.graceSeconds)) }
        }
    }

    /// Holds back the signals to stop. The result is the mask that lets them in, so that `ppoll` cannot miss one.
    package static func holdStopSignals() throws -> sigset_t {
        var held = sigset_t()
        var previous = sigset_t()
        sigemptyset(&held)
        for number in stopSignals { sigaddset(&held, number) }
        guard sigprocmask(SIG_BLOCK, &held, &previous) == 0 else { throw Fault("signals could not be held") }
        return previous
    }

    /// Whether something is at `path` that this user may not open.
    package static func isForbidden(_ path: String) -> Bool {
        access(path, R_OK | W_OK) != 0 && (errno == EACCES || errno == EPERM)
    }

    /// Turns off core dumps and tracing, and ties this process's life to the client's.
    private static func prepare() throws {
        signal(SIGPIPE, SIG_IGN)
        signal(SIGTERM, SIG_DFL)
        signal(SIGALRM, SIG_DFL)
        var none = rlimit(rlim_cur: 0, rlim_max: 0)
        guard setrlimit(__rlimit_resource_t(RLIMIT_CORE.rawValue), &none) == 0, linux_forbid_dumps() == 0,
            linux_signal_at_parent_death(SIGTERM) == 0
        else { throw Fault("the helper could not be guarded") }
        // A client that died before that sends no signal, but has left the pipe without a reader.
        var output = pollfd(fd: STDOUT_FILENO, events: 0, revents: 0)
        guard poll(&output, 1, 0) == 0 else { throw Cancelled() }
    }

    private static func readInput() throws -> SecretBytes {
        try SecretBytes.collecting(capacity: Message.sizeLimit + 1) { room in
            var count = 0
            while count < room.count {
                let more = read(STDIN_FILENO, room.baseAddress?.advanced(by: count), room.count - count)
                guard more >= 0 else { break }
                if more == 0 { return room[..<count] }
                count += more
            }
            throw Fault("the request could not be read")
        }
    }

    private static func writeOutput(_ reply: UnsafeRawBufferPointer) throws {
        guard write(STDOUT_FILENO, reply.baseAddress, reply.count) == reply.count else {
            throw Fault("the reply could not be written")
        }
    }
}
