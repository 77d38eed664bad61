import MessageBus
import Product

/// The answers on screenshots that the portal has stored: one for each application, and one for all programs without an id.
package struct ScreenshotPermission {
    private static let store: BusObject = BusObject(
        service: "org.freedesktop.impl.portal.PermissionStore", path: "/org/freedesktop/impl/portal/PermissionStore",
        interface: "org.freedesktop.impl.portal.PermissionStore")
    /// Both the table and the entry in it.
    private static let name: BusValue = .string("screenshot")

    private let answers: BusValue?

    package init() { answers = try? Self.call("Lookup", [Self.name, Self.name])[0] }

    /// For this program alone.
    package var isGranted: Bool { answer(for: Product.name) == "yes" }

    var isRefused: Bool { !isGranted && [Product.name, ""].contains { answer(for: $0) == "no" } }

    /// Stores what the portal's own dialog would. GNOME shows that only to a program with a window.
    package static func grant() throws(DesktopError) {
        let arguments = [name, .boolean(true), name, .string(Product.name), .array([.string("yes")], of: "s")]
        guard (try? call("SetPermission", arguments)) != nil else { throw .noPermissionStore }
    }

    package static func withdraw() throws(DesktopError) {
        guard (try? call("DeletePermission", [name, name, .string(Product.name)])) != nil else {
            throw .noPermissionStore
        }
    }

    private func answer(for application: String) -> String? { answers?[application]?.elements?.first?.string }

    private static func call(_ method: String, _ arguments: [BusValue]) throws -> BusMessage {
        let deadline = BusDeadline(seconds: 3)
        return try BusConnection(to: .session, by: deadline).call(method, on: store, arguments, by: deadline)
    }
}
