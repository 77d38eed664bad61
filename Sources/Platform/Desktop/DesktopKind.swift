import Encodings
import POSIX

/// The desktop of this session.
package enum DesktopKind: String, CaseIterable, Sendable {
    case gnome
    case kde
    case xfce
    case sway
    case i3
    case hyprland
    case other

    /// Nil without a display.
    package static var current: DesktopKind? {
        guard !Display.available.isEmpty else { return nil }
        let names = (Environment.value("XDG_CURRENT_DESKTOP") ?? "").asciiLowercased.split(byte: ":")
        let sockets: [(String, DesktopKind)] = [
            ("SWAYSOCK", .sway), ("I3SOCK", .i3), ("HYPRLAND_INSTANCE_SIGNATURE", .hyprland),
        ]
        return names.lazy.compactMap(DesktopKind.init).first ?? sockets.first { Environment.value($0.0) != nil }?.1
            ?? .other
    }
}
