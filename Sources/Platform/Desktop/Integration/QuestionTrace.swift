import Glibc
import POSIX
import Product

/// Tells the user's other processes about a question on the screen. A notification service tells only its asker.
///
/// It is a file that its process keeps locked, dated to when the question was last seen.
package final class QuestionTrace {
    /// By the size of its file.
    package enum State: Int {
        case open
        /// Also when its process was killed.
        case ended
        case approved
    }

    package struct Sighting {
        package let state: State
        package let lastSeen: Timestamp
    }

    /// An older trace is of a question that is long gone, or whose process has been stopped.
    private static let keptSeconds: Int = 10

    private let path: String
    private let file: Descriptor

    /// Nil where the user has no folder to write it in.
    package init?() {
        guard let folder = Self.folder else { return nil }
        try? Files.makeFolders(folder)
        path = "\(folder)/\(UInt64.random(in: 0...UInt64.max))"
        guard let file = try? Files.create(path) else { return nil }
        self.file = file
        flock(file.number, LOCK_EX)
    }

    package func note(seenAt time: Timestamp) {
        let moment = timespec(tv_sec: time.seconds, tv_nsec: time.microseconds % 1_000_000 * 1000)
        futimens(file.number, [moment, moment])
    }

    package func end(isApproved: Bool) {
        // First, so that its last date is never taken for that of an open question.
        ftruncate(file.number, (isApproved ? State.approved : .ended).rawValue)
        note(seenAt: .now)
    }

    /// The recent questions of all the user's processes.
    package static func sightings(besides own: QuestionTrace?) -> [Sighting] {
        guard let folder, let names = try? Files.names(in: folder) else { return [] }
        return names.map { "\(folder)/\($0)" }.filter { $0 != own?.path }.compactMap(sighting)
    }

    private static var folder: String? { (try? Environment.runtimeFolder).map { "\($0)/\(Product.name)-questions" } }

    private static func sighting(at path: String) -> Sighting? {
        guard let file = try? Descriptor.open(path, flags: O_RDONLY) else { return nil }
        let isHeld = withExtendedLifetime(file) { flock(file.number, LOCK_SH | LOCK_NB) != 0 }
        guard let status = Files.status(path) else { return nil }
        let lastSeen = Timestamp(status.st_mtim)
        // One that lies ahead is from before the clock was set back.
        guard (0...keptSeconds).contains(Timestamp.now.seconds - lastSeen.seconds) else {
            if !isHeld { unlink(path) }
            return nil
        }
        let state = State(rawValue: status.st_size) ?? .ended
        return Sighting(state: state == .open && !isHeld ? .ended : state, lastSeen: lastSeen)
    }
}
