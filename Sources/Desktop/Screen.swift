import Support

/// Takes a picture of the whole screen, and leaves no file.
package enum Screen {
    /// The tools ask nothing and write to a pipe, so they go first. GNOME and KDE on Wayland allow only the portal.
    package static func capture(cancellation: Cancellation? = nil) throws -> Bytes {
        for (tool, arguments) in installedTools {
            if let picture = try tool.output(arguments, cancellation: cancellation), !picture.isEmpty { return picture }
        }
        if let picture = try ScreenshotPortal.capture(cancellation: cancellation) { return picture }
        let tools: DisplayText =
            Display.available.first == .x11 ? "maim, scrot or ImageMagick's import" : "grim on wlroots, maim on X11"
        let failed: DisplayText = installedTools.first.map { "\($0.0.name) failed, and " } ?? ""
        throw Failure(
            .helperMissing, "cannot capture the screen: \(failed)xdg-desktop-portal offers no screenshots",
            hint: "in a desktop session, install its portal or a tool (\(tools)); or give a screenshot file")
    }

    /// What `capture` would try first, if there is anything.
    package static var method: String? {
        installedTools.first?.0.name ?? (SessionBus.address == nil ? nil : "xdg-desktop-portal, if it runs")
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
