import MessageBus
import POSIX
import Product

/// Hears from logind that the machine will sleep, or that this session locks.
final class LogindListener: LockListener {
    private static let service: String = "org.freedesktop.login1"
    private static let managerInterface: String = "org.freedesktop.login1.Manager"
    private static let sessionInterface: String = "org.freedesktop.login1.Session"

    private let bus: BusConnection

    /// logind's unique name. Every user of the machine can send signals on this bus.
    private var owner: String?
    private var sessionPath: String?
    /// Sleep waits while this is open.
    private var inhibitor: Descriptor?

    init() throws { bus = try BusConnection(to: .system, by: Self.deadline) }

    var isLocked: Bool {
        owner = try? bus.owner(of: Self.service, by: Self.deadline)
        findSession()
        guard let owner, let sessionPath else { return false }
        let session = BusObject(service: owner, path: sessionPath, interface: Self.sessionInterface)
        return (try? bus.property("LockedHint", of: session, by: Self.deadline))?.boolean == true
    }

    func subscribe() throws {
        let deadline = Self.deadline
        try bus.subscribeToOwner(of: Self.service, by: deadline)
        try bus.subscribe(to: "PrepareForSleep", of: Self.managerInterface, from: Self.service, by: deadline)
        try bus.subscribe(to: "SessionRemoved", of: Self.managerInterface, from: Self.service, by: deadline)
        try bus.subscribe(to: "Lock", of: Self.sessionInterface, from: Self.service, by: deadline)
        try bus.subscribe(
            to: "PropertiesChanged", of: BusObject.propertiesInterface, from: Self.service,
            firstArgument: Self.sessionInterface, by: deadline)
        try follow(bus.owner(of: Self.service, by: deadline))
    }

    func listen(until end: Descriptor, _ handler: (SessionLocks.Event) -> Void) throws {
        while let signal = try bus.nextSignal(unless: end) {
            if let change = signal.ownerChange, change.name == Self.service {
                follow(change.owner.isEmpty ? nil : change.owner)
            } else if signal.sender == owner {
                handle(signal, handler)
            }
        }
    }

    /// logind may start after us, and is restarted by an upgrade.
    private func follow(_ newOwner: String?) {
        owner = newOwner
        findSession()
        delaySleep()
    }

    /// "auto" is the caller's session, or the user's graphical one for a caller that is in none, as GNOME's apps are.
    private func findSession() { sessionPath = askManager("GetSession", ["auto"])?.objectPath }

    private func handle(_ signal: BusMessage, _ handler: (SessionLocks.Event) -> Void) {
        // The user may have had no graphical session before.
        if sessionPath == nil, signal.interface != Self.managerInterface { findSession() }
        let isOurSession = signal.path == sessionPath
        switch (signal.interface, signal.member) {
        case (Self.managerInterface, "PrepareForSleep"):
            let hasWoken = signal[0]?.boolean == false
            if hasWoken { return delaySleep() }
            handler(.aboutToSleep)
            inhibitor = nil
        case (Self.managerInterface, "SessionRemoved") where signal[1]?.objectPath == sessionPath: handler(.desktopGone)
        case (Self.sessionInterface, "Lock") where isOurSession: handler(.screenLocked)
        case (BusObject.propertiesInterface, "PropertiesChanged") where isOurSession:
            if signal[1]?["LockedHint"]?.boolean == true { handler(.screenLocked) }
        default: break
        }
    }

    /// If logind refuses, its signal still comes, but the handler may run only after waking.
    private func delaySleep() {
        inhibitor = askManager("Inhibit", ["sleep", Product.name, "Lock the keystore first", "delay"])?.descriptor
    }

    private func askManager(_ method: String, _ arguments: [String]) -> BusValue? {
        guard let owner else { return nil }
        let manager = BusObject(service: owner, path: "/org/freedesktop/login1", interface: Self.managerInterface)
        return try? bus.call(method, on: manager, arguments.map(BusValue.string), by: Self.deadline)[0]
    }
}
