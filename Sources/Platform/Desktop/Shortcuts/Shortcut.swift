import Encodings

/// A letter with Super, and perhaps Alt.
package struct Shortcut: Sendable, Equatable {
    /// In the order in which a free one is looked for.
    static let candidates: [Shortcut] = [false, true].flatMap { hasAlt in
        ["t", "j", "y"].map { Shortcut(letter: $0, hasAlt: hasAlt) }
    }

    let letter: Unicode.Scalar
    let hasAlt: Bool

    package var name: String { "Super+\(hasAlt ? "Alt+" : "")\(String(letter).uppercased())" }

    /// As GNOME and Xfce write it.
    var accelerator: String { "\(hasAlt ? "<Alt>" : "")<Super>\(letter)" }

    /// As KDE writes it: Qt's flags for Meta and Alt, and the capital letter.
    var qtCode: Int32 { 0x1000_0000 | (hasAlt ? 0x0800_0000 : 0) | Int32(letter.value & ~0x20) }

    /// Whether an accelerator means these keys, in any spelling and order.
    func isSpelled(_ text: String) -> Bool {
        let synonyms = ["mod4": "super", "mod1": "alt"]
        let parts = text.asciiLowercased.split { $0 == "<" || $0 == ">" }.map { synonyms[String($0)] ?? String($0) }
        return Set(parts) == Set(["super", String(letter)] + (hasAlt ? ["alt"] : []))
    }
}

/// A desktop's own table of keys that run commands. This program has at most one entry in it.
package protocol ShortcutTable {
    /// The name of the keys of our entry. Nil if there is none.
    func boundKeys() throws(DesktopError) -> String?
    /// Takes the first of `Shortcut.candidates` that nothing else uses.
    func bind(_ command: [String]) throws(DesktopError)
    func unbind() throws(DesktopError)
}

extension DesktopKind {
    /// Nil where keys are lines in a file that the user writes.
    package var shortcuts: (any ShortcutTable)? {
        switch self {
        case .gnome: GNOMEShortcuts()
        case .kde: KDEShortcuts()
        case .xfce: XfceShortcuts()
        case .sway, .i3, .hyprland, .other: nil
        }
    }
}

extension Shortcut {
    static func firstFree(besides accelerators: [String]) throws(DesktopError) -> Shortcut {
        guard let free = candidates.first(where: { !accelerators.contains(where: $0.isSpelled) }) else {
            throw .noFreeKey
        }
        return free
    }

    /// The user may have given our entry other keys.
    static func name(ofAccelerator text: String) -> String { candidates.first { $0.isSpelled(text) }?.name ?? text }
}

extension DesktopTool {
    /// For a desktop's program that reads or writes its settings.
    static func lines(of name: String, _ arguments: String...) throws(DesktopError) -> [String] {
        guard let output = try? DesktopTool(name)?.output(arguments, cancellation: nil) else {
            throw .cannotReachKeys(through: name)
        }
        return Lines(output).map { String(lossy: $0) }
    }
}
