import CSeccomp
import Glibc
import PictureFormats

/// Leaves a process that a picture has taken over with nothing but its two pipes.
enum Confinement {
    enum Work {
        case onePicture
        /// Its processor time adds up for as long as the camera is on, so only the parent can tell when to end it.
        case stream
    }

    private static let allowedCalls: [String] = [
        "read", "write", "poll", "ppoll", "brk", "mmap", "munmap", "mremap", "madvise", "futex", "getrandom",
        "clock_gettime", "rt_sigreturn", "exit", "exit_group",
    ]

    private static let mostMemory: Int = 512 << 20
    private static let mostProcessorSeconds: Int = 25

    static func enter(for work: Work) throws {
        var limits = [(RLIMIT_AS, mostMemory), (RLIMIT_CORE, 0)]
        if work == .onePicture { limits.append((RLIMIT_CPU, mostProcessorSeconds)) }
        for (resource, limit) in limits {
            // A limit that is already lower stays.
            var bounds = rlimit()
            getrlimit(__rlimit_resource_t(resource.rawValue), &bounds)
            bounds.rlim_cur = min(bounds.rlim_cur, rlim_t(limit))
            bounds.rlim_max = bounds.rlim_cur
            try check(setrlimit(__rlimit_resource_t(resource.rawValue), &bounds))
        }
        // Other calls fail instead of killing: zbar also tries to load Big5 for its guessing, which is turned off.
        let filter = seccomp_init(seccomp_deny)
        defer { seccomp_release(filter) }
        for name in allowedCalls {
            try check(seccomp_rule_add_array(filter, seccomp_allow, seccomp_syscall_resolve_name(name), 0, nil))
        }
        try check(seccomp_load(filter))
    }

    private static func check(_ status: Int32) throws {
        guard status != 0 else { return }
        throw PictureError.cannotBeConfined
    }
}
