import MessageBus
import POSIX
import Product

/// `org.freedesktop.portal.Screenshot`. The desktop may ask the user first. Only `PortalHelper` can call it.
enum ScreenshotPortal {
    enum Answer {
        case saved(path: String)
        /// There is no portal, or it cannot take screenshots.
        case unavailable
        case declined
        /// Also every later call, once the user has refused for good.
        case refused
        case unanswered
    }

    private static let portal: BusObject = BusObject(
        service: "org.freedesktop.portal.Desktop", path: "/org/freedesktop/portal/desktop",
        interface: "org.freedesktop.portal.Screenshot")
    private static let requestInterface: String = "org.freedesktop.portal.Request"
    private static let cancelledResponse: UInt32 = 1
    private static let refusedResponse: UInt32 = 2
    private static let registry: BusObject = BusObject(
        service: portal.service, path: portal.path, interface: "org.freedesktop.host.portal.Registry")

    /// The portal and its back ends may have to start first.
    private static let callSeconds: Int = 15
    private static let userSeconds: Int = 120

    static func ask() -> Answer {
        do {
            let deadline = BusDeadline(seconds: callSeconds)
            let bus = try BusConnection(to: .session, by: deadline)
            // Otherwise the portal takes our id from whatever started us. One before 1.20 has no such call.
            if ScreenshotPermission().isGranted {
                _ = try? bus.call("Register", on: registry, [.string(Product.name), .options([:])], by: deadline)
            }
            try bus.subscribeToOwner(of: portal.service, by: deadline)
            try bus.subscribe(to: "Response", of: requestInterface, by: deadline)
            let reply = try bus.call("Screenshot", on: portal, [.string(""), .options([:])], by: deadline)
            guard let handle = reply[0]?.objectPath else { return .unavailable }
            return try answer(to: BusObject(service: reply.sender, path: handle, interface: requestInterface), on: bus)
        } catch {
            return .unavailable
        }
    }

    private static func answer(to request: BusObject, on bus: BusConnection) throws -> Answer {
        let deadline = BusDeadline(seconds: userSeconds)
        do {
            while true {
                let signal = try bus.nextSignal(by: deadline)
                if let change = signal.ownerChange, change.owner != request.service { return .unavailable }
                // Only the portal itself may name the file, which is then deleted.
                guard signal.sender == request.service, signal.path == request.path, signal.member == "Response" else {
                    continue
                }
                if signal[0]?.uint32 == cancelledResponse { return .declined }
                // A dialog that timed out, or was never shown, gives the same response.
                if signal[0]?.uint32 == refusedResponse {
                    return ScreenshotPermission().isRefused ? .refused : .unanswered
                }
                return signal[1]?["uri"]?.string.flatMap(TypedPath.fromFileURL).map(Answer.saved) ?? .unavailable
            }
        } catch BusError.timedOut {
            _ = try? bus.call("Close", on: request, by: BusDeadline(seconds: callSeconds))
            return .unanswered
        }
    }
}
