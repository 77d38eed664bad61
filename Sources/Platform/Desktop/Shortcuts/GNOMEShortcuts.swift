import Encodings
import POSIX
import Product

/// The custom shortcuts of GNOME's settings, through `gsettings`.
struct GNOMEShortcuts: ShortcutTable {
    private static let schema: String = "org.gnome.settings-daemon.plugins.media-keys"
    private static let listKey: String = "custom-keybindings"
    private static let ownPath: String =
        "/org/gnome/settings-daemon/plugins/media-keys/custom-keybindings/\(Product.name)/"

    func boundKeys() throws(DesktopError) -> String? {
        try paths().contains(Self.ownPath) ? binding(at: Self.ownPath).first.map(Shortcut.name(ofAccelerator:)) : nil
    }

    func bind(_ command: [String]) throws(DesktopError) {
        let others = try paths().filter { $0 != Self.ownPath }
        var taken = Self.strings(in: try DesktopTool.lines(of: "gsettings", "list-recursively"))
        for path in others { taken += try binding(at: path) }
        let values = [
            ("name", "Tiqr login"), ("binding", try Shortcut.firstFree(besides: taken).accelerator),
            // GNOME reads it as it reads a desktop entry's command.
            ("command", command.map(TypedPath.quoted).joined(separator: " ").replacingBytes("%", with: "%%")),
        ]
        for (key, value) in values {
            _ = try DesktopTool.lines(of: "gsettings", "set", Self.entry(at: Self.ownPath), key, Self.quoted(value))
        }
        try store(paths: others + [Self.ownPath])
        // Without its service, gsettings stores nothing and still succeeds.
        guard try boundKeys() != nil else { throw .cannotReachKeys(through: "gsettings") }
    }

    func unbind() throws(DesktopError) {
        try store(paths: paths().filter { $0 != Self.ownPath })
        _ = try DesktopTool.lines(of: "gsettings", "reset-recursively", Self.entry(at: Self.ownPath))
    }

    private func paths() throws(DesktopError) -> [String] {
        Self.strings(in: try DesktopTool.lines(of: "gsettings", "get", Self.schema, Self.listKey))
    }

    private func store(paths: [String]) throws(DesktopError) {
        let list = "[\(paths.map(Self.quoted).joined(separator: ", "))]"
        _ = try DesktopTool.lines(of: "gsettings", "set", Self.schema, Self.listKey, list)
    }

    private func binding(at path: String) throws(DesktopError) -> [String] {
        Self.strings(in: try DesktopTool.lines(of: "gsettings", "get", Self.entry(at: path), "binding"))
    }

    private static func entry(at path: String) -> String { "\(schema).custom-keybinding:\(path)" }

    /// What stands between single quotes. No accelerator or path holds one itself.
    private static func strings(in lines: [String]) -> [String] {
        lines.flatMap {
            $0.split(byte: "'").enumerated().filter { !$0.offset.isMultiple(of: 2) && !$0.element.isEmpty }.map(
                \.element)
        }
    }

    private static func quoted(_ text: String) -> String {
        "'" + text.replacingBytes("\\", with: "\\\\").replacingBytes("'", with: "\\'") + "'"
    }
}
