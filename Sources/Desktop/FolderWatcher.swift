import Glibc
import Support

/// Reports files that are written in some folders, or renamed into them.
package final class FolderWatcher {
    package let folders: [String]
    private let events: Descriptor
    private var folderByWatch: [Int32: String] = [:]
    /// A file that is written and then renamed is one screenshot, not two.
    private var lastReported: [Int] = []

    package init(_ folders: [String]) throws {
        self.folders = folders
        do {
            events = try Descriptor(owning: inotify_init1(O_CLOEXEC))
            for folder in folders { try watch(folder) }
        } catch {
            throw Failure(
                .unreadableSource, "cannot watch \(folders.joined(separator: " and ")): \(error.reason)",
                hint: "name the folder that your screenshots go to")
        }
    }

    /// Waits at most so long.
    package func newFiles(milliseconds: Int) throws -> [String] {
        guard events.waitUntilReadable(milliseconds: milliseconds) else { return [] }
        var paths: [String] = []
        var rest = try events.read(upTo: 1 << 16)[...]
        // Each `inotify_event` is a watch, a mask, a cookie and a length, and then the name.
        while rest.count >= 16 {
            let head = rest.withUnsafeBytes { $0.loadUnaligned(as: SIMD4<UInt32>.self) }
            let name = String(lossy: rest.dropFirst(16).prefix(Int(head[3])).prefix { $0 != 0 })
            rest = rest.dropFirst(16 + Int(head[3]))
            let (number, mask) = (Int32(bitPattern: head[0]), Int32(bitPattern: head[1]))
            guard let folder = folderByWatch[number] else { continue }
            if mask & IN_IGNORED != 0 { folderByWatch[number] = nil }
            // Desktops make this folder when the first screenshot is taken.
            if mask & IN_ISDIR != 0, name == "Screenshots", (try? watch("\(folder)/\(name)")) != nil {
                paths += ((try? Files.names(in: "\(folder)/\(name)")) ?? []).map { "\(folder)/\(name)/\($0)" }
            }
            if mask & (IN_CLOSE_WRITE | IN_MOVED_TO) != 0, !Self.isTemporary(name) { paths.append("\(folder)/\(name)") }
        }
        guard !folderByWatch.isEmpty else {
            throw Failure(.unreadableSource, "the watched folder is gone", hint: "make it again, or name another")
        }
        return paths.filter(isUnreported)
    }

    private func watch(_ folder: String) throws(SystemError) {
        let number = inotify_add_watch(
            events.number, folder, UInt32(IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE | IN_ONLYDIR))
        guard number >= 0 else { throw SystemError() }
        folderByWatch[number] = folder
    }

    private func isUnreported(_ path: String) -> Bool {
        guard Files.isRegular(path), let status = Files.status(path) else { return false }
        let version = [
            Int(truncatingIfNeeded: status.st_ino), status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
        ]
        defer { lastReported = version }
        return version != lastReported
    }

    private static func isTemporary(_ name: String) -> Bool {
        name.startsWithBytes(".") || [".tmp", ".part", ".crdownload"].contains(where: name.endsWithBytes)
    }
}
