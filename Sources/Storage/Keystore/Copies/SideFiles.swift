import Cryptography
import Encodings
import Glibc
import POSIX

/// The other keystores that lie beside one: its safety copy, what was set aside, and a sync tool's conflict copies.
package struct SideFiles: Sendable {
    /// What follows the keystore's name and a full stop.
    enum Kind: String, CaseIterable {
        /// One for each machine, since the folder may be shared.
        case safety
        /// A safety copy or keystore that had something which its successor may lack.
        case aside
        case damaged
        /// A secret that could not be stored in the keystore.
        case rescued
    }

    private static let machineTag: String = tag(for: Environment.machine)

    private let keystore: String

    package init(of path: String) { keystore = Files.resolved(path) ?? path }

    package var safetyCopy: String { name(.safety, Self.machineTag) }

    /// All that this program has made but this machine's safety copy, the newest first.
    package var others: [String] { neighbours { kind(of: $0) != nil && $0 != Files.name(of: safetyCopy) } }

    /// Those among them that may have something which the keystore lacks, and that nothing else tells of.
    package var setAside: [String] { neighbours { [.aside, .rescued].contains(kind(of: $0)) } }

    package var damaged: [String] { neighbours { kind(of: $0) == .damaged } }

    /// Syncthing, Nextcloud, Dropbox and rclone all keep the start of the name, and add the word "conflict".
    package var conflictCopies: [String] {
        let stem = String(Files.name(of: keystore).prefix { $0 != "." })
        return neighbours { name in
            name.startsWithBytes(stem) && name.dropFirst(stem.count).first?.isLetter == false
                && name.dropFirst(stem.count).lowercased().containsBytes("conflict")
        }
    }

    /// Whether the keystore is itself a side file, opened by its name. It then gets none of its own.
    var isOneItself: Bool { Kind.allCases.contains { Files.name(of: keystore).containsBytes(".\($0.rawValue)-") } }

    /// Short, and no help in guessing the text.
    package static func tag(for text: String) -> String {
        Hex.encode(Bytes(((try? HashFunction.sha256.hash("tiqr-client tag\0\(text)".bytes)) ?? []).prefix(4)))
    }

    /// With its journal, which would otherwise be played into the next file of that name.
    package static func delete(_ path: String) {
        unlink(path + "-journal")
        unlink(path)
    }

    func name(_ kind: Kind, _ detail: String) -> String { "\(keystore).\(kind.rawValue)-\(detail)" }

    func newName(_ kind: Kind) -> String { name(kind, "\(Timestamp.now.rfc3339.prefix(10))-\(Random.hex(bytes: 4))") }

    /// Renames a file, and returns its new path.
    @discardableResult
    func keep(_ path: String, as kind: Kind) throws -> String {
        let kept = newName(kind)
        do { try Files.move(path, to: kept) } catch { throw KeystoreError.unwritable(path: path, reason: error.reason) }
        rename(path + "-journal", kept + "-journal")
        return kept
    }

    private func kind(of name: String) -> Kind? {
        Kind.allCases.first { name.startsWithBytes("\(Files.name(of: keystore)).\($0.rawValue)-") }
    }

    private func neighbours(where fits: (String) -> Bool) -> [String] {
        let folder = Files.folder(of: keystore)
        let names = ((try? Files.names(in: folder)) ?? []).filter { fits($0) && !$0.containsBytes("-journal") }
        let dated = names.map { "\(folder)/\($0)" }.filter(Files.isRegular).map {
            (time: Files.status($0)?.st_mtim.tv_sec ?? 0, path: $0)
        }
        return dated.sorted(by: >).map(\.path)
    }
}
