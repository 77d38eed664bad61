import CLinux
import Encodings
import Glibc

/// A failed system call.
package struct SystemError: Error, Equatable {
    package let number: Int32

    package init(_ number: Int32 = errno) { self.number = number }

    package static let tooLarge: SystemError = SystemError(EFBIG)

    package var isClosedPipe: Bool { number == EPIPE }
    package var isAlreadyThere: Bool { number == EEXIST }
    package var isMissing: Bool { number == ENOENT }
    package var isTooLarge: Bool { number == EFBIG }

    /// The system's own words, such as "no such file or directory".
    package var reason: String {
        let text = String(cString: strerror(number))
        return text.prefix(1).lowercased() + text.dropFirst()
    }
}

/// An open file, pipe or terminal.
package final class Descriptor: Sendable {
    package static let standardInput: Descriptor = Descriptor(borrowing: 0)
    package static let standardOutput: Descriptor = Descriptor(borrowing: 1)
    package static let standardError: Descriptor = Descriptor(borrowing: 2)

    package let number: Int32
    private let isOwned: Bool

    package init(borrowing number: Int32) {
        self.number = number
        isOwned = false
    }

    /// Takes the result of a call that opens something, and throws if that call failed.
    package init(owning number: Int32) throws(SystemError) {
        guard number >= 0 else { throw SystemError() }
        self.number = number
        isOwned = true
    }

    deinit { if isOwned { close(number) } }

    package static func open(_ path: String, flags: Int32, mode: mode_t = 0) throws(SystemError) -> Descriptor {
        guard !path.utf8.contains(0) else { throw SystemError(ENOENT) }
        return try Descriptor(owning: Glibc.open(path, flags | O_CLOEXEC | O_NOCTTY, mode))
    }

    /// `/dev/stdin` and `/dev/fd/N` are read from the descriptor: reopening fails for a socket or another user's pipe.
    package static func openForReading(_ path: String) throws(SystemError) -> Descriptor {
        if path == "/dev/stdin" { return standardInput }
        for prefix in ["/dev/fd/", "/proc/self/fd/"] where path.startsWithBytes(prefix) {
            if let number = Int32(String(lossy: path.utf8.dropFirst(prefix.utf8.count))) {
                return Descriptor(borrowing: number)
            }
        }
        return try open(path, flags: O_RDONLY)
    }

    package static func pipe() throws(SystemError) -> (reading: Descriptor, writing: Descriptor) {
        var ends: [Int32] = [-1, -1]
        guard pipe2(&ends, O_CLOEXEC) == 0 else { throw SystemError() }
        return (try Descriptor(owning: ends[0]), try Descriptor(owning: ends[1]))
    }

    package var isTerminal: Bool { isatty(number) == 1 }

    package var terminalColumns: Int? {
        var size = winsize()
        return ioctl(number, UInt(TIOCGWINSZ), &size) == 0 && size.ws_col > 0 ? Int(size.ws_col) : nil
    }

    /// Whether this is a pipe or socket that nobody reads any more.
    package var hasLostReader: Bool {
        var request = pollfd(fd: number, events: 0, revents: 0)
        return poll(&request, 1, 0) == 1 && request.revents & Int16(POLLERR | POLLHUP) != 0
    }

    /// The size of a regular file; nil for anything else.
    package var fileSize: Int? {
        var status = stat()
        return fstat(number, &status) == 0 && status.st_mode & S_IFMT == S_IFREG ? status.st_size : nil
    }

    /// Reads what is there, waiting for at least one byte. Zero means the end.
    package func read(into buffer: UnsafeMutableRawBufferPointer) throws(SystemError) -> Int {
        while true {
            let count = Glibc.read(number, buffer.baseAddress, buffer.count)
            if count >= 0 { return count }
            try waitIfRetryable(for: POLLIN)
        }
    }

    package func read(upTo limit: Int) throws(SystemError) -> Bytes {
        var failure: SystemError?
        let bytes = Bytes(unsafeUninitializedCapacity: limit) { buffer, count in
            do throws(SystemError) { count = try read(into: .init(start: buffer.baseAddress, count: limit)) } catch {
                failure = error
            }
        }
        if let failure { throw failure }
        return bytes
    }

    /// Reads to the end, or throws `tooLarge` as soon as there is more than `limit`.
    package func readAll(limit: Int) throws(SystemError) -> Bytes {
        let size = fileSize ?? 0
        guard size <= limit else { throw .tooLarge }
        var bytes = try read(upTo: max(size, 1))
        while !bytes.isEmpty, case let more = try read(upTo: 1 << 16), !more.isEmpty {
            guard bytes.count + more.count <= limit else { throw .tooLarge }
            bytes += more
        }
        return bytes
    }

    package func write(_ bytes: Bytes) throws(SystemError) {
        try bytes.withUnsafeBytes { buffer in Result { () throws(SystemError) in try write(buffer) } }.get()
    }

    package func write(_ buffer: UnsafeRawBufferPointer) throws(SystemError) {
        var rest = buffer
        while !rest.isEmpty {
            let count = Glibc.write(number, rest.baseAddress, rest.count)
            if count < 0 { try waitIfRetryable(for: POLLOUT) } else { rest = .init(rebasing: rest[count...]) }
        }
    }

    package func sync() throws(SystemError) {
        guard fsync(number) == 0 else { throw SystemError() }
    }

    /// Whether a read would return at once, after waiting at most so long for that. Nil waits without end.
    package func waitUntilReadable(milliseconds: Int?) -> Bool {
        !Self.readable(among: [self], milliseconds: milliseconds).isEmpty
    }

    /// Those that can be read at once. Empty if the time ran out or a signal came.
    package static func readable(among descriptors: [Descriptor], milliseconds: Int?) -> [Descriptor] {
        var requests = descriptors.map { pollfd(fd: $0.number, events: Int16(POLLIN), revents: 0) }
        _ = poll(&requests, nfds_t(requests.count), milliseconds.map { Int32(clamping: max(0, $0)) } ?? -1)
        return zip(descriptors, requests).filter { $1.revents != 0 }.map(\.0)
    }

    /// A parent may hand down a descriptor in non-blocking mode.
    private func waitIfRetryable(for event: Int32) throws(SystemError) {
        if errno == EINTR { return }
        guard errno == EAGAIN else { throw SystemError() }
        var request = pollfd(fd: number, events: Int16(event), revents: 0)
        _ = poll(&request, 1, -1)
    }
}

extension Cancellation {
    /// It can be read once the work is cancelled, so that a `poll` needs no timeout.
    package func descriptor() throws(SystemError) -> Descriptor {
        let (reading, writing) = try Descriptor.pipe()
        whenCancelled { withExtendedLifetime(reading) { try? writing.write([0]) } }
        return reading
    }
}
