import Glibc

package enum Environment {
    /// An empty variable counts as unset.
    package static func value(_ name: String) -> String? {
        getenv(name).map { String(cString: $0) }.flatMap { $0.isEmpty ? nil : $0 }
    }

    package static var home: String? {
        value("HOME") ?? getpwuid(getuid())?.pointee.pw_dir.map { String(cString: $0) }
    }

    package static var dataFolder: String? { baseFolder("XDG_DATA_HOME", default: ".local/share") }

    package static var configFolder: String? { baseFolder("XDG_CONFIG_HOME", default: ".config") }

    /// The running program's own file.
    package static var program: String? { Files.resolved("/proc/self/exe") }

    /// Where a shell would find a program.
    package static func find(program name: String) -> String? {
        (value("PATH") ?? "/usr/local/bin:/usr/bin:/bin").split(byte: ":").lazy
            .filter { $0.startsWithBytes("/") }.map { "\($0)/\(name)" }
            .first { access($0, X_OK) == 0 && !Files.isFolder($0) }
    }

    /// The XDG base directory specification has a relative path ignored.
    private static func baseFolder(_ variable: String, default relative: String) -> String? {
        value(variable).flatMap { $0.startsWithBytes("/") ? $0 : nil } ?? home.map { "\($0)/\(relative)" }
    }
}
