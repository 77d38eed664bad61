import Glibc

/// Tells when a file may have been written, replaced or deleted. It does not look by itself, so waiting costs nothing.
package struct FileChanges: Sendable {
    /// One change is several events.
    private static let settlingMilliseconds: Int = 150

    private let events: Descriptor
    private let name: String

    package init(of path: String) throws(SystemError) {
        let file = Files.resolved(path) ?? path
        name = Files.name(of: file)
        events = try Descriptor(owning: inotify_init1(O_CLOEXEC))
        guard inotify_add_watch(events.number, Files.folder(of: file), UInt32(IN_MODIFY | IN_MOVED_TO | IN_DELETE)) >= 0
        else {
            throw SystemError()
        }
    }

    package func awaitNext(cancellation: Cancellation) throws {
        let interruption = try cancellation.descriptor()
        repeat {
            _ = Descriptor.readable(among: [events, interruption], milliseconds: nil)
            _ = interruption.waitUntilReadable(milliseconds: Self.settlingMilliseconds)
            try cancellation.check()
        } while try !events.waitUntilReadable(milliseconds: 0)
            || events.read(upTo: 1 << 16).offset(of: name + "\0") == nil
    }
}
