import CLinux
import Glibc

/// A Unix socket that only this user can reach, and through which only this user's processes talk.
package struct PrivateSocket: Sendable {
    private static let name: String = "socket"

    private let folder: Descriptor

    /// Nil unless the folder is there, belongs to this user, is closed to others and is no link.
    package init?(in path: String) {
        var status = stat()
        guard let folder = try? Descriptor.open(path, flags: O_RDONLY | O_DIRECTORY | O_NOFOLLOW),
            fstat(folder.number, &status) == 0, status.st_uid == geteuid(), status.st_mode & 0o077 == 0
        else { return nil }
        self.folder = folder
    }

    /// The process at the other end of a connection, if it is this user's.
    package static func peer(of connection: Descriptor) -> pid_t? {
        var process: pid_t = 0
        var user: uid_t = 0
        return linux_socket_peer(connection.number, &process, &user) && user == geteuid() ? process : nil
    }

    /// A waiting connection. One of another user is closed, and gives nil.
    package static func accept(from listener: Descriptor) -> Descriptor? {
        let connection = try? Descriptor(owning: accept4(listener.number, nil, nil, flags))
        return connection.flatMap { peer(of: $0) == nil ? nil : $0 }
    }

    /// Nil if nobody listens, or another user does.
    package func connect() -> Descriptor? {
        (try? open(by: Glibc.connect)).flatMap { Self.peer(of: $0) == nil ? nil : $0 }
    }

    /// Nil while another process has the right to listen. That right lasts as long as this value.
    package func listen() throws(SystemError) -> Descriptor? {
        guard flock(folder.number, LOCK_EX | LOCK_NB) == 0 else { return nil }
        remove()
        let listener = try open(by: bind)
        guard Glibc.listen(listener.number, SOMAXCONN) == 0 else { throw SystemError() }
        return listener
    }

    package func remove() { unlinkat(folder.number, Self.name, 0) }

    /// It can be read once the socket has been removed or renamed, after which nobody can reach its listener.
    package func removal() throws(SystemError) -> Descriptor {
        let events = try Descriptor(owning: inotify_init1(Int32(IN_CLOEXEC)))
        let changes = UInt32(IN_DELETE | IN_MOVED_FROM | IN_MOVE_SELF)
        guard inotify_add_watch(events.number, folderPath, changes) >= 0 else { throw SystemError() }
        return events
    }

    private static var flags: Int32 { Int32(SOCK_CLOEXEC.rawValue | SOCK_NONBLOCK.rawValue) }

    /// The very folder that was checked, under a name that is short enough for a socket's address.
    private var folderPath: String { "/proc/self/fd/\(folder.number)" }

    private func open(by call: (Int32, UnsafePointer<sockaddr>, socklen_t) -> Int32) throws(SystemError) -> Descriptor {
        let socket = try Descriptor(owning: Glibc.socket(AF_UNIX, Int32(SOCK_STREAM.rawValue) | Self.flags, 0))
        var address = sockaddr_un()
        address.sun_family = sa_family_t(AF_UNIX)
        withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: "\(folderPath)/\(Self.name)".utf8) }
        let result = withUnsafePointer(to: address) { pointer in
            pointer.withMemoryRebound(to: sockaddr.self, capacity: 1) {
                call(socket.number, $0, socklen_t(MemoryLayout<sockaddr_un>.size))
            }
        }
        guard result == 0 else { throw SystemError() }
        return socket
    }
}
