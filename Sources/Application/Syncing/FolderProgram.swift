import Encodings
import Glibc
import JSONCoding
import Keystore
import POSIX
import Product

/// Lists, reads or writes one file of a sync folder, as a second process of this program. Its exit status is an `errno`.
///
/// A folder on a network can hang so that a thread which touches it can never end, and nor can its process.
package enum FolderProgram {
    static let argument: String = "--internal-folder"
    static let sizeLimit: Int = Limits.sourceBytes
    private static let suffix: String = ".backup"
    private static let mostFiles: Int = 64
    private static let staleSeconds: Int = 60

    /// Does not return if this process is the helper.
    package static func runIfAsked() {
        let words = CurrentProcess.arguments
        guard words.count == 3, words[0] == argument.bytes else { return }
        CurrentProcess.prepare()
        let path = String(lossy: words[2])
        do {
            switch String(lossy: words[1]) {
            case "list": try Descriptor.standardOutput.write(versions(in: path).encodedAsJSON())
            case "read": try Descriptor.standardOutput.write(read(path))
            default: try Descriptor.standardOutput.write(write(path).bytes)
            }
            CurrentProcess.exit(0)
        } catch { CurrentProcess.exit((error as? SystemError)?.number ?? EIO) }
    }

    /// By name, the newest files first if there are too many.
    private static func versions(in folder: String) throws -> [String: String] {
        let names = try Files.names(in: folder).filter { $0.hasSuffix(suffix) && !$0.hasPrefix(".") }
        let dated = names.map { (time: Files.status("\(folder)/\($0)")?.st_mtim.tv_sec ?? 0, name: $0) }
        let newest = dated.sorted(by: >).prefix(mostFiles)
        return Dictionary(newest.map { ($0.name, version(of: "\(folder)/\($0.name)")) }) { first, _ in first }
    }

    private static func version(of path: String) -> String {
        Files.status(path).map {
            "\($0.st_size) \(Timestamp($0.st_mtim).microseconds) \(Timestamp($0.st_ctim).microseconds)"
        } ?? ""
    }

    private static func read(_ path: String) throws -> Bytes {
        let file = try Descriptor.open(path, flags: O_RDONLY | O_NONBLOCK)
        guard file.fileSize != nil else { throw SystemError(EINVAL) }
        return try file.readAll(limit: sizeLimit)
    }

    /// Replaces the file whole, and gives its version. It makes no folder: a missing one may be a drive that is not mounted.
    private static func write(_ path: String) throws -> String {
        let content = try Descriptor.standardInput.readAll(limit: sizeLimit)
        let folder = Files.folder(of: path)
        let prefix = ".\(Files.name(of: path))."
        for name in try Files.names(in: folder) where name.startsWithBytes(prefix) {
            let age = Timestamp.now.seconds - (Files.status("\(folder)/\(name)")?.st_mtim.tv_sec ?? 0)
            if age > staleSeconds { unlink("\(folder)/\(name)") }
        }
        let temporary = "\(folder)/\(prefix)\(getpid())"
        defer { unlink(temporary) }
        let file = try Files.create(temporary)
        try file.write(content)
        try file.sync()
        // A parent that was killed while it fed us has left only a part.
        _ = try Backup.Sealed(content, name: path)
        guard rename(temporary, path) == 0 else { throw SystemError() }
        try Files.syncFolder(folder)
        return version(of: path)
    }
}
