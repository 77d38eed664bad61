import CLinux
import Encodings
import Glibc
import Product

/// Runs another program to its end, with bounds on its time and output. It inherits no open file.
package struct Subprocess {
    package enum Ending<Output> {
        case exited(status: Int32, output: Output)
        case killed
        case timedOut
        case outputTooLarge

        package func map<Other>(_ transform: (Output) throws -> Other) rethrows -> Ending<Other> {
            switch self {
            case .exited(let status, let output): .exited(status: status, output: try transform(output))
            case .killed: .killed
            case .timedOut: .timedOut
            case .outputTooLarge: .outputTooLarge
            }
        }
    }

    /// Where its stderr goes.
    package enum Errors {
        case discarded
        case shown
        case inOutput
    }

    package typealias Outcome = Ending<Bytes>

    private static let millisecondsToDie: Int = 50

    package var path: String
    package var arguments: [String]
    package var inheritsEnvironment: Bool = true
    package var input: Bytes = []
    package var outputLimit: Int = Limits.sourceBytes
    package var milliseconds: Int = 10_000
    /// How long it may tidy up after SIGTERM when it has to be stopped. With none it is killed at once.
    package var graceMilliseconds: Int = 0
    /// Takes the place of `input`: the terminal for a program that may ask something, or another program's output.
    package var source: Descriptor?
    package var errors: Errors = .discarded
    /// Whether stopping it also stops what it has started. It then cannot read the terminal.
    package var hasOwnGroup: Bool = false

    package init(_ path: String, _ arguments: [String] = []) {
        self.path = path
        self.arguments = arguments
    }

    package var seconds: Int {
        get { milliseconds / 1000 }
        set { milliseconds = newValue * 1000 }
    }

    package func run(cancellation: Cancellation? = nil) throws -> Outcome {
        var output = Bytes()
        let ending = try input.withUnsafeBytes { input in
            try run(feeding: input, cancellation: cancellation) { pipe in
                let more = try pipe.read(upTo: 1 << 16)
                output += more
                return more.count
            }
        }
        return ending.map { output }
    }

    /// For input and output that must stay in the caller's own memory. `drain` reads once and returns the count.
    package func run(
        feeding input: UnsafeRawBufferPointer, cancellation: Cancellation?, drain: (Descriptor) throws -> Int
    ) throws -> Ending<Void> {
        let (process, toChild, fromChild) = try start()
        var hasToStop = true
        defer { if hasToStop { stop(process) } }
        if let reason = try exchange(with: process, consume toChild, fromChild, input, drain, cancellation) {
            return reason
        }
        hasToStop = false
        let status = Self.reap(process)
        let hasExited = status & 0x7f == 0
        return hasExited ? .exited(status: status >> 8 & 0xff, output: ()) : .killed
    }

    /// Starts a program that may outlive this one. False if it fails within that time.
    package func launch(watchingMilliseconds: Int) -> Bool {
        // The shell takes away the pipes, which would end with us.
        var shell = Subprocess("/bin/sh", ["-c", #"exec "$@" </dev/null >/dev/null"#, "sh", path] + arguments)
        shell.hasOwnGroup = true
        guard let (process, _, _) = try? shell.start() else { return false }
        waitForEnd(of: process, milliseconds: watchingMilliseconds)
        guard !hasEnded(process) else { return Self.reap(process) == 0 }
        runInBackground { Self.reap(process) }
        return true
    }

    /// Starts a program that outlives this one, and waits until it has closed its stdout to say that it is ready.
    package func launchAndAwaitReadiness() throws(SystemError) {
        let (process, _, fromChild) = try start()
        _ = fromChild.waitUntilReadable(milliseconds: milliseconds)
        runInBackground { Self.reap(process) }
    }

    func start() throws(SystemError) -> (pid_t, toChild: Descriptor, fromChild: Descriptor) {
        let (childInput, toChild) = try Descriptor.pipe()
        let (fromChild, childOutput) = try Descriptor.pipe()
        var actions = posix_spawn_file_actions_t()
        posix_spawn_file_actions_init(&actions)
        defer { posix_spawn_file_actions_destroy(&actions) }
        posix_spawn_file_actions_adddup2(&actions, (source ?? childInput).number, 0)
        posix_spawn_file_actions_adddup2(&actions, childOutput.number, 1)
        switch errors {
        case .discarded: posix_spawn_file_actions_addopen(&actions, 2, "/dev/null", O_WRONLY, 0)
        case .inOutput: posix_spawn_file_actions_adddup2(&actions, 1, 2)
        case .shown: break
        }
        posix_spawn_file_actions_addclosefrom_np(&actions, 3)

        // Worker threads block every signal, which the child would inherit.
        var attributes = posix_spawnattr_t()
        posix_spawnattr_init(&attributes)
        defer { posix_spawnattr_destroy(&attributes) }
        var noSignals = sigset_t()
        sigemptyset(&noSignals)
        posix_spawnattr_setsigmask(&attributes, &noSignals)
        posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGMASK | (hasOwnGroup ? POSIX_SPAWN_SETPGROUP : 0)))

        let words = ([path] + arguments).map { strdup($0) } + [nil]
        defer { for word in words { free(word) } }
        var process: pid_t = 0
        let status = withExtendedLifetime((childInput, childOutput)) {
            inheritsEnvironment
                ? posix_spawn(&process, path, &actions, &attributes, words, environ)
                : posix_spawn(&process, path, &actions, &attributes, words, [nil])
        }
        guard status == 0 else { throw SystemError(status) }
        return (process, toChild, fromChild)
    }

    /// Feeds and drains the child until it has ended. Returns the reason if it has to be stopped instead.
    private func exchange(
        with process: pid_t, _ toChild: consuming Descriptor, _ fromChild: Descriptor, _ input: UnsafeRawBufferPointer,
        _ drain: (Descriptor) throws -> Int, _ cancellation: Cancellation?
    ) throws -> Ending<Void>? {
        _ = fcntl(toChild.number, F_SETFL, O_NONBLOCK)
        if input.count > 1 << 16 { _ = linux_set_pipe_size(toChild.number, 1 << 20) }
        var writer: Descriptor? = consume toChild
        var reader: Descriptor? = fromChild
        var unsent = input[...]
        var received = 0
        let exit = try? Descriptor(owning: linux_process_descriptor(process))
        let clock = Stopwatch()
        while clock.milliseconds < milliseconds {
            try cancellation?.check()
            if unsent.isEmpty { writer = nil }
            // A daemon that it has started may keep the pipe open.
            if hasEnded(process), reader?.waitUntilReadable(milliseconds: 0) != true { return nil }
            var requests = [
                pollfd(fd: writer?.number ?? -1, events: Int16(POLLOUT), revents: 0),
                pollfd(fd: (reader ?? exit)?.number ?? -1, events: Int16(POLLIN), revents: 0),
            ]
            _ = poll(
                &requests, 2,
                reader == nil && exit == nil ? 1 : Int32(clamping: max(0, min(100, milliseconds - clock.milliseconds))))
            if requests[0].revents != 0 {
                let count = unsent.withUnsafeBytes { write(requests[0].fd, $0.baseAddress, $0.count) }
                if count >= 0 { unsent = unsent.dropFirst(count) } else if errno == EPIPE { unsent = input.suffix(0) }
            }
            if requests[1].revents != 0, let count = try reader.map(drain) {
                received += count
                guard received <= outputLimit else { return .outputTooLarge }
                if count == 0 { reader = nil }
            }
        }
        return .timedOut
    }

    func stop(_ process: pid_t) {
        let target = hasOwnGroup ? -process : process
        if graceMilliseconds > 0 {
            kill(target, SIGTERM)
            waitForEnd(of: process, milliseconds: graceMilliseconds)
        }
        kill(target, SIGKILL)
        waitForEnd(of: process, milliseconds: Self.millisecondsToDie)
        // A process that is stuck in a device's driver dies only when the driver lets go.
        if hasEnded(process) { Self.reap(process) } else { runInBackground { Self.reap(process) } }
    }

    private func waitForEnd(of process: pid_t, milliseconds: Int) {
        let clock = Stopwatch()
        while !hasEnded(process), clock.milliseconds < milliseconds { usleep(1000) }
    }

    @discardableResult private static func reap(_ process: pid_t) -> Int32 {
        var status: Int32 = 0
        while waitpid(process, &status, 0) < 0, errno == EINTR {}
        return status
    }

    private func hasEnded(_ process: pid_t) -> Bool {
        var report = siginfo_t()
        return waitid(P_PID, id_t(process), &report, WEXITED | WNOHANG | WNOWAIT) != 0 || report.si_signo != 0
    }
}

extension Subprocess.Ending: Equatable where Output: Equatable {}
extension Subprocess.Ending: Sendable where Output: Sendable {}
