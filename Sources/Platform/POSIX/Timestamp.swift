import CLinux
import Encodings
import Glibc

/// A moment, in microseconds since 1970: fine enough to order two enrolments made by one script.
package struct Timestamp: Sendable, Hashable, Comparable, Codable {
    package let microseconds: Int

    package static var now: Timestamp {
        var time = timespec()
        clock_gettime(CLOCK_REALTIME, &time)
        return Timestamp(time)
    }

    package init(seconds: Int, microseconds: Int = 0) { self.microseconds = seconds &* 1_000_000 &+ microseconds }

    package init(_ time: timespec) { self.init(seconds: time.tv_sec, microseconds: time.tv_nsec / 1000) }

    /// The stored form is the bare number. Output for scripts uses `rfc3339`.
    package init(from decoder: any Decoder) throws { microseconds = try Int(from: decoder) }

    package func encode(to encoder: any Encoder) throws { try microseconds.encode(to: encoder) }

    package var seconds: Int { microseconds / 1_000_000 }

    /// Now, or just after `earlier` if the clock is behind that. So a change always counts as later than the one it follows.
    package static func now(after earlier: Timestamp?) -> Timestamp {
        max(now, Timestamp(seconds: 0, microseconds: (earlier?.microseconds ?? 0) &+ 1))
    }

    /// Not by Foundation, whose calendar is slow to set up.
    package var rfc3339: String { text(as: "%04Y-%m-%dT%H:%M:%SZ", split: gmtime_r) }

    /// In the user's time zone, to the minute. FoundationEssentials knows no zone but UTC.
    package var local: String { text(as: "%Y-%m-%d %H:%M", split: localtime_r) }

    private func text(
        as format: String, split: (UnsafePointer<time_t>, UnsafeMutablePointer<tm>) -> UnsafeMutablePointer<tm>?
    ) -> String {
        var time = seconds
        var parts = tm()
        _ = split(&time, &parts)
        var buffer = Bytes(repeating: 0, count: 40)
        let length = strftime(&buffer, buffer.count, format, &parts)
        return String(lossy: buffer[..<length])
    }

    package static func < (left: Timestamp, right: Timestamp) -> Bool { left.microseconds < right.microseconds }
}

/// How long the machine has been running, whatever happens to the wall clock.
package struct Uptime: Sendable {
    /// Sleep included.
    package var milliseconds: Int
    /// The part of it that the machine has slept.
    package var millisecondsAsleep: Int

    package init(milliseconds: Int = 0, millisecondsAsleep: Int = 0) {
        self.milliseconds = milliseconds
        self.millisecondsAsleep = millisecondsAsleep
    }

    package static var now: Uptime {
        let awake = nanoseconds(on: CLOCK_MONOTONIC)
        let total = nanoseconds(on: CLOCK_BOOTTIME)
        return Uptime(milliseconds: total / 1_000_000, millisecondsAsleep: (total - awake) / 1_000_000)
    }

    /// It can be read once the machine has woken, and also when the wall clock has been set.
    package static func waking() throws(SystemError) -> Descriptor {
        try Descriptor(owning: linux_clock_change_descriptor())
    }
}

/// Measures time that has passed, suspend included, whatever happens to the wall clock.
package struct Stopwatch: Sendable {
    private let start: Int = nanoseconds(on: CLOCK_BOOTTIME)

    package init() {}

    package var milliseconds: Int { microseconds / 1000 }

    package var microseconds: Int { (nanoseconds(on: CLOCK_BOOTTIME) - start) / 1000 }
}

private func nanoseconds(on clock: clockid_t) -> Int {
    var time = timespec()
    clock_gettime(clock, &time)
    return time.tv_sec * 1_000_000_000 + time.tv_nsec
}
