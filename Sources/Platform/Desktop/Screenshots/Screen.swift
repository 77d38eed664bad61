import Encodings
import MessageBus
import POSIX

/// Takes a picture of the whole screen, and leaves no file.
package enum Screen {
    /// The tools ask nothing and write to a pipe, so they go first. GNOME and KDE on Wayland allow only the portal.
    package static func capture(afterMilliseconds delay: Int = 0, cancellation: Cancellation? = nil) throws -> Bytes {
        if delay > 0 {
            _ = Descriptor.readable(among: try cancellation.map { [try $0.descriptor()] } ?? [], milliseconds: delay)
        }
        for (tool, arguments) in installedTools {
            if let picture = try tool.output(arguments, cancellation: cancellation), !picture.isEmpty { return picture }
        }
        if let picture = try PortalHelper.capture(cancellation: cancellation) { return picture }
        throw DesktopError.cannotCapture(
            failedTool: installedTools.first?.0.name, isX11: Display.available.first == .x11)
    }

    package enum Method: Sendable {
        case tool(String)
        /// Whether it runs is not known until it is asked.
        case portal
        case forbiddenPortal
    }

    /// What `capture` would try first, if there is anything.
    package static var method: Method? {
        if let (tool, _) = installedTools.first { return .tool(tool.name) }
        guard Bus.session.address != nil else { return nil }
        return ScreenshotPortal.isForbidden ? .forbiddenPortal : .portal
    }

    private static var installedTools: [(DesktopTool, [String])] {
        let commands: [(String, [String])] =
            switch Display.available.first {
            case .wayland: [("grim", ["-l", "1", "-"])]
            case .x11:
                [
                    ("maim", ["--hidecursor", "--quality", "1"]), ("scrot", ["-z", "-"]),
                    ("import", ["-silent", "-window", "root", "png:-"]),
                ]
            case nil: []
            }
        return commands.compactMap { name, arguments in DesktopTool(name).map { ($0, arguments) } }
    }
}
