import Glibc

/// A moment, in microseconds since 1970: fine enough to order two enrolments made by one script.
package struct Timestamp: Sendable, Hashable, Comparable, JSONConvertible {
    package let microseconds: Int

    package static var now: Timestamp {
        var time = timespec()
        clock_gettime(CLOCK_REALTIME, &time)
        return Timestamp(seconds: time.tv_sec, microseconds: time.tv_nsec / 1000)
    }

    package init(seconds: Int, microseconds: Int = 0) { self.microseconds = seconds &* 1_000_000 &+ microseconds }

    /// Reads the stored form.
    package init?(_ stored: JSON) {
        guard let value = stored.integer, value >= 0 else { return nil }
        microseconds = value
    }

    /// The stored form. Output for scripts uses `rfc3339`.
    package var json: JSON { microseconds.json }

    package var seconds: Int { microseconds / 1_000_000 }

    package var rfc3339: String { formatted("%Y-%m-%dT%H:%M:%SZ", by: gmtime_r) }

    /// In the user's time zone, to the minute.
    package var local: String { formatted("%Y-%m-%d %H:%M", by: localtime_r) }

    package static func < (left: Timestamp, right: Timestamp) -> Bool { left.microseconds < right.microseconds }

    private func formatted(
        _ format: String, by split: (UnsafePointer<time_t>?, UnsafeMutablePointer<tm>?) -> UnsafeMutablePointer<tm>?
    ) -> String {
        var time = seconds
        var parts = tm()
        _ = split(&time, &parts)
        var buffer = Bytes(repeating: 0, count: 40)
        let length = strftime(&buffer, buffer.count, format, &parts)
        return String(lossy: buffer[..<length])
    }
}

/// Measures time that has passed, suspend included, whatever happens to the wall clock.
package struct Stopwatch: Sendable {
    private let start: Int = Stopwatch.nanoseconds

    package init() {}

    package var milliseconds: Int { (Self.nanoseconds - start) / 1_000_000 }

    package var microseconds: Int { (Self.nanoseconds - start) / 1000 }

    private static var nanoseconds: Int {
        var time = timespec()
        clock_gettime(CLOCK_BOOTTIME, &time)
        return time.tv_sec * 1_000_000_000 + time.tv_nsec
    }
}
