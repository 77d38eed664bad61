import CLinux
import Encodings
import Glibc

/// What changes the whole process. Only a program's `main` calls these, never a library.
package enum CurrentProcess {
    /// Without the program's name. They are bytes, since a path need not be UTF-8.
    package static var arguments: [Bytes] {
        UnsafeBufferPointer(start: CommandLine.unsafeArgv, count: Int(CommandLine.argc)).dropFirst().compactMap {
            word in
            word.map { Bytes(UnsafeRawBufferPointer(start: $0, count: strlen($0))) }
        }
    }

    /// Turns off core dumps, and tracing by other processes.
    package static func guardSecrets() {
        var none = rlimit(rlim_cur: 0, rlim_max: 0)
        setrlimit(__rlimit_resource_t(RLIMIT_CORE.rawValue), &none)
        _ = linux_forbid_dumps()
    }

    /// libcurl would write the TLS keys, and so every enrolled secret, to the file that this variable names.
    package static func forbidTLSKeyLog() { unsetenv("SSLKEYLOGFILE") }

    /// Makes failed writes errors instead of deaths, and keeps a file from ever becoming a standard stream.
    package static func prepare() {
        signal(SIGPIPE, SIG_IGN)
        signal(SIGXFSZ, SIG_IGN)
        for number in Int32(0)...2 where fcntl(number, F_GETFD) < 0 { _ = open("/dev/null", O_RDWR) }
    }

    /// From now on SIGINT, SIGTERM and SIGHUP run `tidy` on another thread before they end the process.
    ///
    /// The main thread calls it. Other threads take no signals.
    package static func beforeTermination(_ tidy: @escaping @Sendable () -> Void) {
        var signals = sigset_t()
        sigemptyset(&signals)
        for number in [SIGINT, SIGTERM, SIGHUP] where !linux_is_signal_ignored(number) { sigaddset(&signals, number) }
        pthread_sigmask(SIG_BLOCK, &signals, nil)
        runInBackground { [signals] in
            var awaited = signals
            var number: Int32 = 0
            sigwait(&awaited, &number)
            // A second signal ends the process at once.
            pthread_sigmask(SIG_UNBLOCK, &awaited, nil)
            tidy()
            raise(number)
        }
    }

    /// Ctrl-Z does nothing while `body` runs.
    package static func withoutSuspension<Value>(_ body: () throws -> Value) rethrows -> Value {
        let handler = signal(SIGTSTP, SIG_IGN)
        defer { signal(SIGTSTP, handler) }
        return try body()
    }

    /// Goes on as another program. It returns only if that cannot be started.
    package static func become(_ command: [String]) {
        let words = command.map { strdup($0) } + [nil]
        defer { for word in words { free(word) } }
        var noSignals = sigset_t()
        var blocked = sigset_t()
        sigemptyset(&noSignals)
        pthread_sigmask(SIG_SETMASK, &noSignals, &blocked)
        if let program = command.first { execv(program, words) }
        pthread_sigmask(SIG_SETMASK, &blocked, nil)
    }

    /// Leaves the terminal and the working folder of whoever started this process.
    package static func detach() {
        setsid()
        _ = chdir("/")
    }

    /// Tells the process that waits for the end of our stdout that we are ready.
    package static func closeOutput() {
        if let nothing = try? Descriptor.open("/dev/null", flags: O_WRONLY) { dup2(nothing.number, 1) }
    }

    /// Ends at once. Everything is already written, and the libraries' exit handlers only cost time.
    package static func exit(_ status: Int32) -> Never { _exit(status) }
}
