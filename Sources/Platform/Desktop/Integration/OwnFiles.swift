import Encodings
import Glibc
import POSIX

/// The small files by which this program makes itself known to the desktop and the browsers.
package enum OwnFiles {
    package static func write(_ content: Bytes, to path: String, mode: mode_t = 0o644) throws(DesktopError) {
        do { try Files.replace(path, with: content, mode: mode) } catch {
            guard error.isMissing, let link = BrokenLink(on: path) else { throw .cannotChange(path: path, error) }
            throw .brokenLink(link)
        }
    }

    /// One that is not there is no error.
    package static func delete(_ path: String) throws(DesktopError) {
        guard unlink(path) == 0 || errno == ENOENT else { throw .cannotChange(path: path, SystemError()) }
    }
}
