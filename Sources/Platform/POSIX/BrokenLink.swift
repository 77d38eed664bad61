import Glibc

/// A symbolic link whose target is not there, as when a drive is not mounted. What lies behind it may well exist.
package struct BrokenLink: Sendable, Equatable {
    package let path: String
    package let target: String

    /// Nil unless the file at `path`, or one of the folders above it, is such a link.
    package init?(on path: String) {
        var nearest = path
        while !Files.exists(nearest), case let parent = Files.folder(of: nearest), parent != nearest {
            nearest = parent
        }
        guard access(nearest, F_OK) != 0, errno == ENOENT, let target = Files.target(ofLink: nearest) else {
            return nil
        }
        self.path = nearest
        self.target = target
    }
}
