import POSIX

/// Notices what is newly copied: by the display's events, or by looking where there are none.
package final class ClipboardWatcher {
    private static let pollingMilliseconds: Int = 500

    private let clipboard: Clipboard
    private var announcer: Coprocess?
    /// A hash, since a copied screenshot can be large.
    private var lastSeen: Int?
    private var sinceLook: Stopwatch = Stopwatch()

    /// - Parameter isContentNew: Whether what is there already counts as newly copied.
    package init(isContentNew: Bool) throws {
        clipboard = try Clipboard(forWatching: true)
        _ = try clipboard.workingTool()
        announcer = clipboard.announcer.flatMap { try? Coprocess($0) }
        lastSeen = isContentNew ? nil : try? clipboard.read().hashValue
    }

    /// It can be read when something may have been copied.
    package var events: Descriptor? { announcer?.fromChild }

    /// How long to wait at most before calling `newContent`. Nil while there are events, or if looking would disturb.
    package var patienceMilliseconds: Int? {
        announcer == nil && clipboard.canBePolled ? Self.pollingMilliseconds - sinceLook.milliseconds : nil
    }

    /// It does not wait for a copy.
    package func newContent(cancellation: Cancellation) -> Clipboard.Content? {
        if let events {
            guard events.waitUntilReadable(milliseconds: 0) else { return nil }
            // Some compositors have no events, and the announcer then ends.
            if (try? events.read(upTo: 4096))?.isEmpty != false {
                announcer = nil
                return nil
            }
        } else {
            guard clipboard.canBePolled, sinceLook.milliseconds >= Self.pollingMilliseconds else { return nil }
        }
        defer { sinceLook = Stopwatch() }
        guard let content = try? clipboard.read(cancellation: cancellation), content.hashValue != lastSeen else {
            return nil
        }
        lastSeen = content.hashValue
        return content
    }
}
