import POSIX

/// Keeps one press from answering two questions.
///
/// A key that answered may be held or tapped twice. It counts as down until it has been silent for longer than any
/// keyboard waits before it repeats, and no question is shown while it is.
package struct HeldKey<Key: Equatable & Sendable>: Sendable {
    /// Keys start to repeat after 250 to 660 ms.
    package static var silenceMilliseconds: Int { 900 }

    /// Longer than the pause between two repeats.
    package static var repeatMilliseconds: Int { 150 }

    private var last: (key: Key, since: Stopwatch)?

    package init() {}

    /// How much longer the keyboard has to be silent. Zero if no key is down.
    package var millisecondsLeft: Int { last.map { max(0, Self.silenceMilliseconds - $0.since.milliseconds) } ?? 0 }

    package var hasAnswered: Bool { last != nil }

    package mutating func press(_ key: Key) { last = (key, Stopwatch()) }

    /// Whether this is the key that is down, in which case its silence starts again.
    package mutating func repeats(_ key: Key) -> Bool {
        guard last?.key == key, millisecondsLeft > 0 else { return false }
        press(key)
        return true
    }
}
