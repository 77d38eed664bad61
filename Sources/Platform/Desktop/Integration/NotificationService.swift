import Encodings
import MessageBus
import POSIX
import Product

/// The desktop's notifications. One thread at a time uses a connection.
package final class NotificationService {
    package struct Content {
        package let summary: String
        /// Plain text, whatever the service would make of markup.
        package let body: String
        package var actions: [(key: String, label: String)] = []
        /// Nil leaves it to the desktop. Otherwise it is urgent, and stays so long.
        package var seconds: Int?

        package init(summary: String, body: String) {
            self.summary = summary
            self.body = body
        }
    }

    /// A notification on the screen.
    package struct Shown {
        fileprivate let id: UInt32
        /// The unique name of the service that showed it. A successor knows nothing of it.
        fileprivate let service: BusObject
    }

    package enum Ending: Equatable {
        case action(key: String)
        /// By the user, by the service, or with the service.
        case closed
        case expired
    }

    private static let service: BusObject = BusObject(
        service: "org.freedesktop.Notifications", path: "/org/freedesktop/Notifications",
        interface: "org.freedesktop.Notifications")
    /// The bus may have to start the service first.
    private static let callSeconds: Int = 5

    private static let criticalUrgency: UInt8 = 2
    private static let expiredReason: UInt32 = 1

    private let bus: BusConnection
    private let capabilities: [String]

    package init() throws(DesktopError) {
        do {
            let deadline = BusDeadline(seconds: Self.callSeconds)
            bus = try BusConnection(to: .session, by: deadline)
            capabilities =
                try bus.call("GetCapabilities", on: Self.service, by: deadline)[0]?.elements?.compactMap(\.string) ?? []
            try bus.subscribeToOwner(of: Self.service.service, by: deadline)
            for signal in ["ActionInvoked", "NotificationClosed"] {
                try bus.subscribe(to: signal, of: Self.service.interface, from: Self.service.service, by: deadline)
            }
        } catch BusError.noLibrary { throw .noBusLibrary } catch { throw .noNotifications }
    }

    package var hasActions: Bool { capabilities.contains("actions") }

    @discardableResult
    package func show(_ content: Content) throws(DesktopError) -> Shown {
        // GNOME destroys an installed app's notifications when their sender ends. That suits a question, but not a result.
        let isQuestion = !content.actions.isEmpty
        var hints: [String: BusValue] = isQuestion ? ["desktop-entry": .string(Product.name)] : [:]
        if content.seconds != nil { hints["urgency"] = .byte(Self.criticalUrgency) }
        let arguments: [BusValue] = [
            .string(isQuestion ? Product.name : "Tiqr"), .uint32(0), .string("dialog-password"),
            .string(content.summary),
            .string(capabilities.contains("body-markup") ? content.body.withMarkupEscaped : content.body),
            .array(content.actions.flatMap { [.string($0.key), .string($0.label)] }, of: "s"), .options(hints),
            .int32(content.seconds.map { Int32(clamping: $0 * 1000) } ?? -1),
        ]
        // What was signalled before it existed cannot be about it.
        while (try? bus.arrivedSignal()) != nil {}
        guard
            let reply = try? bus.call(
                "Notify", on: Self.service, arguments, by: BusDeadline(seconds: Self.callSeconds)),
            let id = reply[0]?.uint32
        else { throw .noNotifications }
        return Shown(
            id: id,
            service: BusObject(service: reply.sender, path: Self.service.path, interface: Self.service.interface))
    }

    /// Waits for the first thing that happens to it, and then makes sure that it is gone.
    package func ending(of shown: Shown, within milliseconds: Int, cancellation: Cancellation) throws -> Ending {
        defer { close(shown) }
        let interruption = try cancellation.descriptor()
        let clock = Stopwatch()
        do {
            while clock.milliseconds < milliseconds {
                try cancellation.check()

                if let signal = try bus.arrivedSignal() {
                    if let ending = ending(of: shown, in: signal) { return ending }
                } else {

                    _ = try Descriptor.readable(
                        among: [bus.descriptor(), interruption], milliseconds: milliseconds - clock.milliseconds)
                }
            }
        } catch is BusError { return .closed }
        return .expired
    }

    package func close(_ shown: Shown) {
        _ = try? bus.call("CloseNotification", on: shown.service, [.uint32(shown.id)], by: BusDeadline(seconds: 1))
    }

    private func ending(of shown: Shown, in signal: BusMessage) -> Ending? {
        if let change = signal.ownerChange, change.name == Self.service.service, change.owner != shown.service.service {
            return .closed
        }
        // Any program can send us a signal, but the bus says truly who did.
        guard signal.sender == shown.service.service, signal.interface == Self.service.interface,
            signal[0]?.uint32 == shown.id
        else { return nil }
        switch signal.member {
        case "ActionInvoked": return signal[1]?.string.map(Ending.action)
        case "NotificationClosed": return signal[1]?.uint32 == Self.expiredReason ? .expired : .closed
        default: return nil
        }
    }
}
