import Glibc

package enum Process {
    /// Makes failed writes errors instead of deaths, and keeps a file from ever becoming a standard stream.
    package static func prepare() {
        signal(SIGPIPE, SIG_IGN)
        signal(SIGXFSZ, SIG_IGN)
        for number in Int32(0)...2 where fcntl(number, F_GETFD) < 0 { _ = open("/dev/null", O_RDWR) }
    }

    /// Ends at once. Everything is already written, and the libraries' exit handlers only cost time.
    package static func exit(_ status: Int32) -> Never { _exit(status) }
}
