import POSIX

/// A browser that this user has run.
package struct KnownBrowser: Sendable, Equatable {
    package enum Kind: Sendable {
        /// The one that installs a package from the user's own folder.
        case chromium
        case builtOnChromium
        case firefox
    }

    /// A packaging that keeps a browser from starting programs outside it.
    package enum Confinement: String, Sendable {
        case snap = "Snap"
        case flatpak = "Flatpak"
    }

    private typealias Row = (name: String, kind: Kind, settings: String, snap: String?, flatpak: String)

    private static let table: [Row] = [
        ("Chromium", .chromium, "chromium", "chromium", "org.chromium.Chromium"),
        ("Chrome", .builtOnChromium, "google-chrome", nil, "com.google.Chrome"),
        ("Brave", .builtOnChromium, "BraveSoftware/Brave-Browser", "brave", "com.brave.Browser"),
        ("Edge", .builtOnChromium, "microsoft-edge", nil, "com.microsoft.Edge"),
        ("Vivaldi", .builtOnChromium, "vivaldi", "vivaldi", "com.vivaldi.Vivaldi"),
        ("Firefox", .firefox, "mozilla", "firefox", "org.mozilla.firefox"),
    ]

    package let name: String
    package let kind: Kind
    package let confinement: Confinement?
    /// Where it looks for what we register.
    let folder: String

    /// Each whose folder exists.
    package static var present: [KnownBrowser] {
        guard let home = try? Environment.home, let config = try? Environment.configFolder else { return [] }
        return table.flatMap { row in
            let settings = "\(config)/\(row.settings)"
            // Firefox looks for hosts in the old place, also when its profiles are in the new one.
            let folder = row.kind == .firefox ? "\(home)/.mozilla" : settings
            let homes: [(Confinement, String?)] = [
                (.snap, row.snap.map { "\(home)/snap/\($0)" }), (.flatpak, "\(home)/.var/app/\(row.flatpak)"),
            ]
            let confined = homes.filter { $1.map(Files.isFolder) == true }.map(\.0)
            // Beside a confined Firefox, the old place may be there only because we have made it.
            let isPlain = [settings, confined.isEmpty ? folder : "\(folder)/firefox"].contains(where: Files.isFolder)
            return ((isPlain ? [nil] : []) + confined).map {
                KnownBrowser(name: row.name, kind: row.kind, confinement: $0, folder: folder)
            }
        }
    }

    /// A confined Firefox gets to the host through a portal, on systems that have one.
    package var mayReachHost: Bool { confinement == nil || kind == .firefox }

    var hostsFolder: String { folder + (kind == .firefox ? "/native-messaging-hosts" : "/NativeMessagingHosts") }
}
