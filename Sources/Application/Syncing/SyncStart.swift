import Cryptography
import Failures
import Keystore
import POSIX

/// Starting a sync folder, or joining one that another machine has started.
package struct SyncStart: Sendable {
    package let folder: String
    /// The backups that are there already.
    private let files: [Backup.Sealed]

    /// Makes the folder if its parent is there.
    package init(folder given: String) throws {
        folder = try Files.absolute(given)
        do throws(SystemError) {
            if Files.isFolder(Files.folder(of: folder)) { try Files.makeFolders(folder) }
            let reader = Folder(folder, milliseconds: SyncRound.commandMilliseconds)
            let names = try reader.versions().keys.filter(SyncSettings.isFileName).sorted()
            files = names.compactMap { try? Backup.Sealed(reader.read($0), name: $0) }
        } catch { throw SyncError.folderFails(folder, error) }
    }

    package var isJoining: Bool { !files.isEmpty }

    /// The file that the passphrase opens. Nil for a new folder.
    package func file(openedBy passphrase: SecretBytes) throws -> Backup.Sealed? {
        guard let last = files.last else { return nil }
        if let file = files.dropLast().first(where: { (try? $0.open(passphrase: passphrase)) != nil }) { return file }
        _ = try last.open(passphrase: passphrase)
        return last
    }
}

package enum SyncError: CodedError {
    case noFolder
    case folderFails(String, SystemError)

    package var code: FailureCode { if case .noFolder = self { .usage } else { .keystoreUnwritable } }
}
