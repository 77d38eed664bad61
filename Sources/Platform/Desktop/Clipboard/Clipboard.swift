import Encodings
import POSIX

/// Reads the clipboard through `wl-paste`, `xclip` or `xsel`.
package struct Clipboard: Sendable {
    package enum Content: Sendable, Hashable {
        /// A picture or text.
        case bytes(Bytes)
        /// What a file manager copies: `file://` URLs.
        case files([String])
        case empty
    }

    private static let pictureTypes: [String] = ["image/png", "image/jpeg", "image/webp", "image/gif", "image/bmp"]
    private static let fileTypes: [String] = ["text/uri-list", "x-special/gnome-copied-files"]
    private static let textTypes: [String] = ["text/plain;charset=utf-8", "UTF8_STRING", "text/plain", "STRING"]

    /// What wl-paste and xclip say when nothing is copied. Their status is the same as for any failure.
    private static let wordsForEmpty: [String] = ["no selection", "nothing is copied", "not available", "no owner"]

    /// There is at least one. A later one is tried if an earlier one fails, as with a stale `WAYLAND_DISPLAY`.
    private let tools: [DesktopTool]

    package init(forWatching: Bool = false) throws {
        guard !Display.available.isEmpty else { throw DesktopError.noClipboard }
        // On GNOME each wl-paste takes the focus for a moment, and X11 programs see the same clipboard.
        let displays = Display.available.filter { $0 == .x11 || !forWatching || !Display.isGNOME }
        tools = displays.flatMap { $0 == .wayland ? ["wl-paste"] : ["xclip", "xsel"] }.compactMap(DesktopTool.init)
        guard !tools.isEmpty else {
            throw displays.first == .wayland
                ? DesktopError.noClipboardTool(program: "wl-paste", package: "wl-clipboard")
                : DesktopError.noClipboardTool(program: "xclip", package: "xclip")
        }
    }

    /// Where `wl-paste` has no events, it can only read by taking the focus for a moment.
    var canBePolled: Bool { !tools.contains { $0.name == "wl-paste" } }

    /// The first that reaches the display. It reads nothing of what is copied.
    package func workingTool() throws -> String {
        try firstResult {
            _ = try types(offeredTo: $0, nil)
            return $0.name
        }
    }

    package func read(cancellation: Cancellation? = nil) throws -> Content {
        try firstResult { try read(with: $0, cancellation) }
    }

    /// A program that prints a line at its start, and one for each copy. It ends with its stdin, and so with us.
    var announcer: Subprocess? {
        guard let tool = tools.first(where: { $0.name == (try? workingTool()) }) else { return nil }
        guard tool.name == "wl-paste" else { return HelperProgram(name: "tiqr-selection").path.map { Subprocess($0) } }
        let script = #"exec 3<&0; { read -r line <&3; kill $$; } >/dev/null & exec "$0" --watch echo"#
        var shell = Subprocess("/bin/sh", ["-c", script, tool.path])
        shell.hasOwnGroup = true
        return shell
    }

    private func firstResult<Value>(_ use: (DesktopTool) throws -> Value) throws -> Value {
        var failure: DesktopError?
        for tool in tools {
            do { return try use(tool) } catch let error as DesktopError {
                guard case .clipboardToolFails = error else { throw error }
                failure = failure ?? error
            }
        }
        throw failure ?? DesktopError.noClipboard
    }

    private func types(offeredTo tool: DesktopTool, _ cancellation: Cancellation?) throws -> [String] {
        // xsel knows only text.
        guard tool.name != "xsel" else { return ["STRING"] }
        var listing = Subprocess(tool.path, Self.arguments(of: tool, for: nil))
        listing.errors = .inOutput
        let outcome: Subprocess.Outcome
        do { outcome = try listing.run(cancellation: cancellation) } catch let error as SystemError {
            throw DesktopError.clipboardToolFails(tool: tool.name, words: error.reason)
        }
        guard case .exited(let status, let output) = outcome else {
            throw DesktopError.clipboardToolFails(tool: tool.name, words: nil)
        }
        let text = String(lossy: output)
        guard status != 0 else { return text.split(byte: "\n") }
        guard !Self.wordsForEmpty.contains(where: text.asciiLowercased.containsBytes) else { return [] }
        throw DesktopError.clipboardToolFails(tool: tool.name, words: text.split(byte: "\n").first { !$0.isEmpty })
    }

    /// Nil asks for the list of types.
    private static func arguments(of tool: DesktopTool, for type: String?) -> [String] {
        switch tool.name {
        case "xsel": ["--clipboard", "--output"]
        case "xclip": ["-selection", "clipboard", "-o", "-t", type ?? "TARGETS"]
        default: type.map { ["--no-newline", "--type", $0] } ?? ["--list-types"]
        }
    }

    private func read(with tool: DesktopTool, _ cancellation: Cancellation?) throws -> Content {
        let offered = try types(offeredTo: tool, cancellation)
        // A password manager marks what it copies, and that is none of our business.
        guard !offered.contains("x-kde-passwordManagerHint") else { return .empty }
        // A picture of another format comes last, and is fetched only so that the error can name it.
        let wanted =
            Self.pictureTypes + Self.fileTypes + Self.textTypes + offered.filter { $0.startsWithBytes("image/") }
        guard let type = wanted.first(where: offered.contains) else { return .empty }
        guard let content = try tool.output(Self.arguments(of: tool, for: type), cancellation: cancellation) else {
            throw DesktopError.clipboardToolFails(tool: tool.name, words: nil)
        }
        guard !content.isEmpty else { return .empty }
        guard Self.fileTypes.contains(type) else { return .bytes(content) }
        let files = String(lossy: content).split(byte: "\n").map(\.trimmed).filter { $0.startsWithBytes("file://") }
        return files.isEmpty ? .bytes(content) : .files(files)
    }
}
