import Encodings
import POSIX
import Product

/// Xfce's application shortcuts, through `xfconf-query`. An entry has no name, so ours is known by a mark in its command.
struct XfceShortcuts: ShortcutTable {
    private static let channel: String = "--channel=xfce4-keyboard-shortcuts"
    private static let folder: String = "/commands/custom/"
    private static let mark: String = "env BOUND_BY=\(Product.name) "

    func boundKeys() throws(DesktopError) -> String? {
        try ownProperties().first.map { Shortcut.name(ofAccelerator: Self.accelerator(of: $0)) }
    }

    func bind(_ command: [String]) throws(DesktopError) {
        try unbind()
        let free = try Shortcut.firstFree(besides: entries().map { Self.accelerator(of: $0.property) })
        _ = try DesktopTool.lines(
            of: "xfconf-query", Self.channel, "--property=\(Self.folder)\(free.accelerator)", "--create",
            "--type=string",
            "--set=\(Self.mark)\(command.map(TypedPath.quoted).joined(separator: " "))")
    }

    func unbind() throws(DesktopError) {
        for property in try ownProperties() {
            _ = try DesktopTool.lines(of: "xfconf-query", Self.channel, "--property=\(property)", "--reset")
        }
    }

    /// The window manager's too.
    private func entries() throws(DesktopError) -> [(property: String, value: String)] {
        try DesktopTool.lines(of: "xfconf-query", Self.channel, "--list", "--verbose").map { line in
            let (property, value) = line.bytes.cut(at: " ")
            return (String(lossy: property), String(lossy: value?.trimmed ?? []))
        }
    }

    private func ownProperties() throws(DesktopError) -> [String] {
        try entries().filter { $0.value.startsWithBytes(Self.mark) }.map(\.property)
    }

    private static func accelerator(of property: String) -> String { property.split(byte: "/").last ?? "" }
}
