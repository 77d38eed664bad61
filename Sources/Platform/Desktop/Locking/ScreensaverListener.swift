import Encodings
import MessageBus
import POSIX

/// Hears the screensavers on the session bus. Their sender is not checked, since a forged signal only locks.
struct ScreensaverListener: LockListener {
    /// Each is the name of a service and of its interface.
    private static let names: [String] = ["freedesktop", "gnome", "xfce", "cinnamon", "mate"].map {
        "org.\($0).ScreenSaver"
    }
    private static let member: String = "ActiveChanged"

    private let bus: BusConnection

    init() throws { bus = try BusConnection(to: .session, by: Self.deadline) }

    /// Only those that run are asked, so that none is started.
    var isLocked: Bool {
        Self.names.contains { name in
            guard let owner = try? bus.owner(of: name, by: Self.deadline) else { return false }
            let screensaver = BusObject(
                service: owner, path: "/" + name.replacingBytes(".", with: "/"), interface: name)
            return (try? bus.call("GetActive", on: screensaver, by: Self.deadline))?[0]?.boolean == true
        }
    }

    func subscribe() throws {
        for name in Self.names { try bus.subscribe(to: Self.member, of: name, by: Self.deadline) }
    }

    func listen(until end: Descriptor, _ handler: (SessionLocks.Event) -> Void) throws {
        while let signal = try bus.nextSignal(unless: end) {
            guard Self.names.contains(signal.interface), signal.member == Self.member else { continue }
            if signal[0]?.boolean == true { handler(.screenLocked) }
        }
    }
}
