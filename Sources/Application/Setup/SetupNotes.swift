import Encodings
import Glibc
import JSONCoding
import POSIX
import Product
import Settings

/// What `setup` has done that nothing else on the machine shows.
struct SetupNotes: Codable, Sendable {
    /// A setting that the user made is not for `--undo` to take back.
    var hasSetRemembering: Bool = false
    var asksEveryTimeByChoice: Bool = false
    var keyProgram: String?
    var hasPractised: Bool = false

    private static var path: String { get throws { try Files.folder(of: Settings.path) + "/setup.json" } }

    static func load() -> SetupNotes {
        (try? SetupNotes(decodingJSON: Files.read(path, limit: Limits.messageBytes))) ?? SetupNotes()
    }

    static func change(_ edit: (inout SetupNotes) -> Void) throws {
        var notes = load()
        edit(&notes)
        let path = try path
        do { try Files.replace(path, with: notes.encodedAsJSON(), mode: 0o600) } catch let error as SystemError {
            throw SettingsError.unwritable(path: path, error)
        }
    }

    static func delete() { _ = try? unlink(path) }
}
