import CLinux
import CSodium
import Glibc
import Support

/// libsodium's guarded allocations. Small ones are wiped and used again: mapping one costs a tenth of a login.
enum GuardedMemory {
    private static let smallSize: Int = 64
    private static let mostSpare: Int = 16
    private static let spare: Monitor<[UnsafeMutableRawPointer]> = Monitor([])

    /// The first secret in a process turns off core dumps and tracing by other processes.
    private static let isProcessReady: Bool = {
        var none = rlimit(rlim_cur: 0, rlim_max: 0)
        setrlimit(__rlimit_resource_t(RLIMIT_CORE.rawValue), &none)
        _ = linux_forbid_dumps()
        return sodium_init() >= 0
    }()

    /// It ends where the guard page begins.
    static func allocate(_ count: Int) throws -> UnsafeMutableRawBufferPointer {
        let size = max(count, smallSize)
        guard isProcessReady,
            let block = (size == smallSize ? spare.update { $0.popLast() } : nil) ?? sodium_malloc(size)
        else {
            throw Failure(.internal, "there is no memory left for a key", hint: "close other programs and try again")
        }
        return UnsafeMutableRawBufferPointer(start: block + (size - count), count: count)
    }

    static func release(_ memory: UnsafeMutableRawBufferPointer) {
        guard memory.count <= smallSize, let block = memory.baseAddress?.advanced(by: memory.count - smallSize) else {
            return sodium_free(memory.baseAddress)
        }
        sodium_memzero(block, smallSize)
        spare.update { if $0.count < mostSpare { $0.append(block) } else { sodium_free(block) } }
    }
}
