import Encodings
import Glibc
import POSIX
import Product

/// Makes this program the one that opens Tiqr links for this user, and starts its watcher at login.
package struct DesktopEntries {
    private static let name: String = "tiqr-client.desktop"
    /// eduID's own links are `https` addresses, which no scheme handler receives.
    private static let types: [String] = ["tiqrauth", "tiqrenroll", "tiqr", "eduidauth", "eduidenroll"].map {
        "x-scheme-handler/\($0)"
    }
    /// The portal that Snap and Flatpak browsers use looks only in the second.
    private static let sections: [String] = ["[Default Applications]", "[Added Associations]"]
    private static let opening: [String] = ["open", "--notify"]
    private static let watching: [String] = ["watch", "--notify"]

    package let entryPath: String
    package let autostartPath: String
    private let defaultsPath: String

    package init() throws {
        guard let data = try Environment.dataFolder, let config = try Environment.configFolder else {
            throw DesktopError.noHomeFolder
        }
        entryPath = "\(data)/applications/\(Self.name)"
        autostartPath = "\(config)/autostart/tiqr-client-watch.desktop"
        defaultsPath = "\(config)/mimeapps.list"
    }

    package var isInstalled: Bool { Files.exists(entryPath) && !Self.isForeign(entryPath) }

    package var startsAtLogin: Bool { Files.exists(autostartPath) }

    /// The programs that the installed entries name.
    package var programs: [String] {
        [(entryPath, Self.opening), (autostartPath, Self.watching)].compactMap { path, arguments in
            let lines = String(lossy: (try? Files.read(path, limit: Limits.messageBytes)) ?? []).split(byte: "\n")
            return lines.first { $0.startsWithBytes("Exec=") }.flatMap {
                ExecKey.program(in: String(lossy: $0.utf8.dropFirst("Exec=".count)), before: arguments)
            }
        }
    }

    /// `program` is a name on the `PATH`, or a path.
    package static func entry(program: String, options: [String] = []) -> String {
        let command = ExecKey.value(of: [program] + opening + options)
        return entry(comment: "Enrol or log in with a Tiqr link", command: "\(command) %u")
            + "\nMimeType=\(types.map { $0 + ";" }.joined())"
    }

    /// An earlier autostart entry is always rewritten, so that both entries run one program on one keystore.
    package func install(program: String, options: [String], autostart: Bool) throws {
        if let path = [entryPath, autostartPath].first(where: Self.isForeign) {
            throw DesktopError.notOurs(path: path)
        }
        try OwnFiles.write((Self.entry(program: program, options: options) + "\n").bytes, to: entryPath)
        try editDefaults { [Self.name] + $0 }
        guard autostart || startsAtLogin else { return }
        let watcher = Self.entry(
            comment: "Offer each screenshot of a Tiqr code",
            command: ExecKey.value(of: [program] + Self.watching + options))
        try OwnFiles.write((watcher + "\n").bytes, to: autostartPath)
    }

    package func remove() throws {
        if Files.exists(defaultsPath), BrokenLink(on: defaultsPath) == nil { try editDefaults { $0 } }

        for path in [entryPath, autostartPath] where !Self.isForeign(path) { try OwnFiles.delete(path) }
    }

    /// Deletes a `mimeapps.list` that holds nothing but the headings which `install` has put there.
    package func removeEmptyDefaults() {
        let headings = Self.sections.map { $0 + "\n" }.joined().bytes
        guard Files.target(ofLink: defaultsPath) == nil,
            (try? Files.read(defaultsPath, limit: headings.count)) == headings
        else { return }
        unlink(defaultsPath)
    }

    static func entry(comment: String, command: String) -> String {
        """
        [Desktop Entry]
        Type=Application
        Name=Tiqr Client
        Comment=\(comment)
        Icon=dialog-password
        Exec=\(command)
        Terminal=false
        NoDisplay=true
        """
    }

    /// Gives `change` each scheme's other handlers, so that they come back when ours goes. Other lines stay as they are.
    private func editDefaults(_ change: ([String]) -> [String]) throws {
        var lines: [String] = []
        do { lines = String(lossy: try Files.read(defaultsPath, limit: Limits.messageBytes)).split(byte: "\n") } catch {
            guard error.isMissing else { throw DesktopError.cannotChange(path: defaultsPath, error) }
        }
        if lines.last == "" { lines.removeLast() }
        for section in Self.sections { Self.edit(section, in: &lines, change) }

        try OwnFiles.write(lines.map { $0 + "\n" }.joined().bytes, to: defaultsPath)
    }

    private static func edit(_ section: String, in lines: inout [String], _ change: ([String]) -> [String]) {
        if !lines.contains(where: { $0.trimmed == section }) {
            guard !change([]).isEmpty else { return }
            lines.append(section)
        }
        let start = (lines.firstIndex { $0.trimmed == section } ?? 0) + 1
        let end = lines[start...].firstIndex { $0.startsWithBytes("[") } ?? lines.count
        var entries = Array(lines[start..<end])
        for type in types {
            let known = entries.firstIndex { $0.split(byte: "=").first?.trimmed == type }
            let listed =
                known.flatMap { entries.remove(at: $0).split(byte: "=").last }?.split(byte: ";").map(\.trimmed) ?? []
            let handlers = change(listed.filter { !$0.isEmpty && $0 != name })
            let ending = listed.last == "" ? ";" : ""
            if !handlers.isEmpty {
                entries.insert("\(type)=\(handlers.joined(separator: ";"))\(ending)", at: known ?? 0)
            }
        }
        lines.replaceSubrange(start..<end, with: entries)
    }

    /// KDE gives the same name to the file of a shortcut that the user has made for this program.
    private static func isForeign(_ path: String) -> Bool {
        (try? Files.read(path, limit: Limits.messageBytes)).map { $0.offset(of: "\nName=Tiqr Client\n") == nil }
            ?? false
    }
}
