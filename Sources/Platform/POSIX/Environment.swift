import Encodings
import Failures
import Glibc
import Product

package enum Environment {
    /// An empty variable counts as unset.
    package static func value(_ name: String) -> String? {
        getenv(name).map { String(cString: $0) }.flatMap { $0.isEmpty ? nil : $0 }
    }

    /// A variable that names a file. One that is not UTF-8 is refused, since its text would name another.
    package static func path(_ name: String) throws(PathNotUTF8) -> String? {
        guard let raw = getenv(name), raw.pointee != 0 else { return nil }
        guard let path = String(validatingCString: raw) else { throw PathNotUTF8(source: name) }
        return path
    }

    package static var home: String? {
        get throws(PathNotUTF8) {
            try path("HOME") ?? getpwuid(getuid())?.pointee.pw_dir.flatMap { String(validatingCString: $0) }
        }
    }

    package static var dataFolder: String? {
        get throws(PathNotUTF8) { try baseFolder("XDG_DATA_HOME", default: ".local/share") }
    }

    package static var configFolder: String? {
        get throws(PathNotUTF8) { try baseFolder("XDG_CONFIG_HOME", default: ".config") }
    }

    /// For what lasts, but belongs to this machine alone.
    package static var stateFolder: String? {
        get throws(PathNotUTF8) { try baseFolder("XDG_STATE_HOME", default: ".local/state") }
    }

    /// Private to the user, and emptied at logout where the system provides one.
    package static var runtimeFolder: String? {
        get throws(PathNotUTF8) { try baseFolder("XDG_RUNTIME_DIR", default: ".cache") }
    }

    package static var hostName: String {
        var name = Bytes(repeating: 0, count: 256)
        gethostname(&name, name.count - 1)
        return String(lossy: name.prefix { $0 != 0 })
    }

    /// The same for as long as this system is installed, whatever the machine is called. It is not to be shown as it is.
    package static let machine: String =
        (try? Files.read("/etc/machine-id", limit: 256)).flatMap { $0.isEmpty ? nil : String(lossy: $0) } ?? hostName

    /// The running program's own file.
    package static var program: String? { Files.resolved("/proc/self/exe") }

    /// When the running program's file was put in place. It is read once, since removing the file changes that time too.
    package static let installedAt: Timestamp? = Files.status("/proc/self/exe").map { Timestamp($0.st_ctim) }

    /// The path to write down for later runs. An upgrade removes the program's own file, but keeps the link to it.
    package static var lastingProgram: String? {
        guard let program else { return nil }
        let called = CommandLine.arguments.prefix(1).compactMap { try? Files.absolute($0) }
        let paths = (searchPath.map { "\($0)/\(Product.name)" } + called).filter { Files.resolved($0) == program }
        return paths.first { Files.target(ofLink: $0) != nil } ?? paths.first ?? program
    }

    /// Where a shell would find a program.
    package static func find(program name: String) -> String? {
        searchPath.lazy.map { "\($0)/\(name)" }.first(where: Files.isProgram)
    }

    private static var searchPath: [String] {
        (value("PATH") ?? "/usr/local/bin:/usr/bin:/bin").split(byte: ":").filter { $0.startsWithBytes("/") }
    }

    /// The XDG base directory specification has a relative path ignored.
    private static func baseFolder(_ variable: String, default relative: String) throws(PathNotUTF8) -> String? {
        if let folder = try path(variable), folder.startsWithBytes("/") { return folder }
        return try home.map { "\($0)/\(relative)" }
    }
}

package struct PathNotUTF8: CodedError {
    /// The variable, or the argument as far as it can be shown.
    package let source: String

    package init(source: String) { self.source = source }

    package var code: FailureCode { .usage }
}
