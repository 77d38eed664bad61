import DeviceMessages
import Encodings
import Glibc

/// The keys that this user may not open. libfido2 leaves them out of its list, since it opens a device to see what it is.
enum ForbiddenKeys {
    /// "Usage page 0xF1D0", with which a key's report descriptor begins: CTAP 2.1, section 11.2.8.
    private static let usagePage: Bytes = [0x06, 0xD0, 0xF1]
    /// The kernel's HIDRAW_MAX_DEVICES.
    private static let mostDevices: Int = 64

    static func paths() -> [String] {
        (0..<mostDevices).map { "hidraw\($0)" }.filter { HelperProcess.isForbidden("/dev/\($0)") && isKey($0) }
            .map { "/dev/\($0)" }
    }

    /// Anyone may read the descriptor in sysfs.
    private static func isKey(_ name: String) -> Bool {
        let descriptor = open("/sys/class/hidraw/\(name)/device/report_descriptor", O_RDONLY | O_CLOEXEC)
        guard descriptor >= 0 else { return false }
        defer { close(descriptor) }
        var start = Bytes(repeating: 0, count: usagePage.count)
        return read(descriptor, &start, usagePage.count) == usagePage.count && start == usagePage
    }
}
