import Failures
import Glibc

/// A TCP port on 127.0.0.1.
package struct LoopbackListener {
    package let socket: Descriptor
    package let port: Int

    /// Port 0 takes a free one.
    package init(port requested: Int) throws {
        var address = sockaddr_in()
        address.sin_family = sa_family_t(AF_INET)
        address.sin_port = UInt16(clamping: requested).bigEndian
        address.sin_addr.s_addr = INADDR_LOOPBACK.bigEndian
        var length = socklen_t(MemoryLayout<sockaddr_in>.size)
        var reuses: Int32 = 1
        let number = Glibc.socket(
            AF_INET, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue | SOCK_NONBLOCK.rawValue), 0)
        setsockopt(number, SOL_SOCKET, SO_REUSEADDR, &reuses, 4)
        let isListening = withUnsafeMutablePointer(to: &address) { pointer in
            pointer.withMemoryRebound(to: sockaddr.self, capacity: 1) {
                bind(number, $0, length) == 0 && listen(number, SOMAXCONN) == 0 && getsockname(number, $0, &length) == 0
            }
        }
        guard isListening else { throw ListenError(port: requested, cause: SystemError()) }
        socket = try Descriptor(owning: number)
        port = Int(UInt16(bigEndian: address.sin_port))
    }

    /// A connection that is waiting, if there is one.
    package func accept() -> Descriptor? { try? Descriptor(owning: Glibc.accept(socket.number, nil, nil)) }
}

package struct ListenError: CodedError {
    package let port: Int
    package let cause: SystemError

    package var code: FailureCode { .internal }
}
