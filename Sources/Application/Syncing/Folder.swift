import Cryptography
import Encodings
import Glibc
import JSONCoding
import POSIX

/// What a sync round does with its folder. The time that it may take runs from when it is made.
package protocol SyncFolder: Sendable {
    var millisecondsLeft: Int { get }
    /// It changes whenever a file in the folder does. Nil if that cannot be told.
    func digestOfListing() throws(SystemError) -> String?
    /// The version of each backup, by name.
    func versions() throws(SystemError) -> [String: String]
    func read(_ name: String) throws(SystemError) -> Bytes
    /// Returns the file's new version.
    func write(_ content: Bytes, as name: String) throws(SystemError) -> String
}

/// A folder that may hang. Every call is made by another process, and throws `ETIMEDOUT` once the time is up.
struct Folder: SyncFolder {
    let path: String
    let milliseconds: Int
    private let clock: Stopwatch = Stopwatch()

    init(_ path: String, milliseconds: Int) {
        self.path = path
        self.milliseconds = milliseconds
    }

    var millisecondsLeft: Int { milliseconds - clock.milliseconds }

    /// This runs before every login, and `ls` starts in a tenth of the time that this program takes.
    func digestOfListing() throws(SystemError) -> String? {
        let listing: Bytes
        do { listing = try run(Subprocess("/bin/ls", ["-lniL", "--full-time", path + "/"])) } catch {
            guard error.isTimeout else { return nil }
            throw error
        }
        return (try? HashFunction.sha256.hash(listing)).map { Hex.encode(Bytes($0.prefix(16))) }
    }

    func versions() throws(SystemError) -> [String: String] {
        let listing = try ask("list", path)
        guard let versions = try? [String: String](decodingJSON: listing) else { throw SystemError(EIO) }
        return versions
    }

    func read(_ name: String) throws(SystemError) -> Bytes { try ask("read", "\(path)/\(name)") }

    func write(_ content: Bytes, as name: String) throws(SystemError) -> String {
        String(lossy: try ask("write", "\(path)/\(name)", input: content))
    }

    private func ask(_ action: String, _ path: String, input: Bytes = []) throws(SystemError) -> Bytes {
        var helper = Subprocess("/proc/self/exe", [FolderProgram.argument, action, path])
        helper.input = input
        return try run(helper)
    }

    private func run(_ given: Subprocess) throws(SystemError) -> Bytes {
        var program = given
        program.milliseconds = millisecondsLeft
        program.outputLimit = FolderProgram.sizeLimit
        let outcome: Subprocess.Outcome
        do { outcome = try program.run() } catch { throw error as? SystemError ?? SystemError(EIO) }
        switch outcome {
        case .exited(status: 0, let output): return output
        case .exited(let status, _): throw SystemError(status)
        case .timedOut: throw SystemError(ETIMEDOUT)
        case .outputTooLarge: throw .tooLarge
        case .killed: throw SystemError(EIO)
        }
    }
}

extension SystemError {
    package var isTimeout: Bool { number == ETIMEDOUT }
}
