import Encodings
import Glibc
import POSIX

/// Lets a watcher go on as the new program after an upgrade, which may have removed the scanner that the old one needs.
struct Upgrade {
    /// Passes on what the old program had noticed and not yet read: a path on each line.
    private static let variable: String = "TIQR_UNREAD"
    private static let patienceMilliseconds: Int = 5000

    private let program: String? = Environment.lastingProgram
    private let version: FileVersion? = FileVersion(at: "/proc/self/exe")

    /// Nil unless this process has taken over from an older one.
    static var unreadFiles: [String]? {
        getenv(variable).map { String(cString: $0).split(byte: "\n").filter { !$0.isEmpty } }
    }

    var hasHappened: Bool { version?.isSameFile(as: program.flatMap(FileVersion.init)) == false }

    /// Returns only if there is no program any more.
    func takeOver(unread: [String]) {
        guard let program else { return }
        // The upgrade may still be under way.
        let clock = Stopwatch()
        while !Files.isProgram(program), clock.milliseconds < Self.patienceMilliseconds { usleep(100_000) }
        setenv(Self.variable, unread.joined(separator: "\n"), 1)
        CurrentProcess.become([program] + CurrentProcess.arguments.map { String(lossy: $0) })
    }
}
