import Encodings
import MessageBus
import POSIX

/// The ways to get a picture of the whole screen. None leaves a file.
package enum Screen {
    package enum Method: Sendable, Equatable {
        case tool(String)
        /// Whether it runs is not known until it is asked.
        case portal
        /// A program that a key has started gets no dialog there, and so no screenshot.
        case portalWithoutPermission
        case forbiddenPortal
    }

    /// They ask nothing and write to a pipe, so they go before the portal. Any of them may fail.
    package static var capturingPrograms: [Subprocess] {
        let commands: [(String?, [String])] =
            switch Display.available.first {
            case .wayland: [(Environment.find(program: "grim"), ["-t", "ppm", "-"])]
            case .x11:
                [
                    (HelperProgram(name: "tiqr-selection").path, ["--screen"]),
                    (Environment.find(program: "maim"), ["--hidecursor", "--quality", "1"]),
                    (Environment.find(program: "scrot"), ["-z", "-"]),
                    (Environment.find(program: "import"), ["-silent", "-window", "root", "png:-"]),
                ]
            case nil: []
            }
        return commands.compactMap { path, arguments in path.map { Subprocess($0, arguments) } }
    }

    /// What takes the picture, if there is anything.
    package static var method: Method? {
        if !allowsOnlyPortal, let program = capturingPrograms.first { return .tool(Files.name(of: program.path)) }
        guard Bus.session.address != nil else { return nil }
        let permission = ScreenshotPermission()
        if permission.isGranted { return .portal }
        if permission.isRefused { return .forbiddenPortal }
        return allowsOnlyPortal && DesktopKind.current == .gnome ? .portalWithoutPermission : .portal
    }

    package static var allowsOnlyPortal: Bool {
        Display.available.first == .wayland && [.gnome, .kde].contains(DesktopKind.current)
    }

    package static func captureByPortal(cancellation: Cancellation?) throws -> Bytes {
        if let picture = try PortalHelper.capture(cancellation: cancellation) { return picture }
        throw DesktopError.cannotCapture(
            failedTool: capturingPrograms.last.map { Files.name(of: $0.path) }, isX11: Display.available.first == .x11)
    }
}
