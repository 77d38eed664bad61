import Encodings
import POSIX

/// The display server of this session.
enum Display: CaseIterable {
    case wayland
    case x11

    static var isGNOME: Bool { DesktopKind.current == .gnome }

    /// Wayland first, since X11 under it sees only its own windows.
    static var available: [Display] {
        allCases.filter { Environment.value($0 == .wayland ? "WAYLAND_DISPLAY" : "DISPLAY") != nil }
    }
}

/// One of the desktop's own programs, which writes what is wanted to its stdout.
struct DesktopTool: Sendable {
    let name: String
    let path: String

    /// Nil if it is not installed.
    init?(_ name: String) {
        guard let path = Environment.find(program: name) else { return nil }
        self.name = name
        self.path = path
    }

    /// Nil if it fails.
    func output(_ arguments: [String], cancellation: Cancellation?) throws -> Bytes? {
        let outcome: Subprocess.Outcome
        do { outcome = try Subprocess(path, arguments).run(cancellation: cancellation) } catch is SystemError {
            return nil
        }
        switch outcome {
        case .exited(status: 0, let output): return output
        case .outputTooLarge: throw DesktopError.outputTooLarge(tool: name)
        default: return nil
        }
    }
}
