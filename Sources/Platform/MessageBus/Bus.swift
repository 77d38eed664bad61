import Encodings
import POSIX

/// The two buses of a machine.
package enum Bus: Sendable {
    case session
    case system

    private static let systemSocket: String = "/run/dbus/system_bus_socket"

    /// Nil if there is no sign of the bus. Asking loads no library, and no bus is ever started.
    package var address: String? {
        switch self {
        case .session:
            Environment.value("DBUS_SESSION_BUS_ADDRESS")
                ?? Environment.value("XDG_RUNTIME_DIR").flatMap { Self.address(ofSocket: "\($0)/bus") }
        case .system: Environment.value("DBUS_SYSTEM_BUS_ADDRESS") ?? Self.address(ofSocket: Self.systemSocket)
        }
    }

    /// It changes when the bus restarts, even at the same address. Nil if there is no bus.
    package var instance: String? {
        let prefix = "unix:path="
        guard let address, address.startsWithBytes(prefix) else { return address }
        let path = address.bytes.dropFirst(prefix.utf8.count).prefix { !$0.is(",") && !$0.is(";") }
        return Files.status(String(lossy: Form.unescape(path, plusAsSpace: false))).map {
            "\($0.st_ino)@\(Timestamp($0.st_mtim).microseconds)"
        }
    }

    /// An address may escape any byte, and has to escape most punctuation.
    private static func address(ofSocket path: String) -> String? {
        Files.exists(path) ? "unix:path=" + path.utf8.map { "%" + Hex.encode([$0]) }.joined() : nil
    }
}

/// One interface of one object of a service: what a method is called on.
package struct BusObject: Sendable {
    /// The bus itself, which is also the sender of its own signals.
    package static let bus: BusObject = BusObject(
        service: "org.freedesktop.DBus", path: "/org/freedesktop/DBus", interface: "org.freedesktop.DBus")
    package static let propertiesInterface: String = "org.freedesktop.DBus.Properties"

    package let service: String
    package let path: String
    package let interface: String

    package init(service: String, path: String, interface: String) {
        self.service = service
        self.path = path
        self.interface = interface
    }
}
