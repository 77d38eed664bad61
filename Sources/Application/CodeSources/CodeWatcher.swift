import Desktop
import Failures
import POSIX
import PictureFormats

/// Notices Tiqr codes in new screenshots and on the clipboard, which stands in for push messages.
///
/// It only reads: no link is fetched. One thread at a time uses it, and sleeps until something happens.
package final class CodeWatcher: @unchecked Sendable {
    /// The program's file has been replaced or removed since the watcher began.
    package struct Outdated: CodedError {
        fileprivate let upgrade: Upgrade
        fileprivate let unread: [String]

        package var code: FailureCode { .helperMissing }

        /// Goes on as the new program, with the same arguments. It returns only if there is none.
        package func restart() { upgrade.takeOver(unread: unread) }
    }

    private struct Sighting {
        let codes: [ScannedCode]
        /// As it was once it had been read.
        let file: FileVersion?
        let wasCopied: Bool
        let age: Stopwatch = Stopwatch()
    }

    /// GNOME both saves and copies a screenshot, within this time.
    private static let twinMilliseconds: Int = 5000

    private let folders: FolderWatcher?
    private let clipboard: ClipboardWatcher?
    private let upgrade: Upgrade = Upgrade()
    private var newFiles: [String] = Upgrade.unreadFiles ?? []
    private var last: Sighting?
    /// Why the clipboard is left out, where it was not asked for by name.
    package private(set) var clipboardObstacle: (any Error)?

    /// What is there already is not new.
    package convenience init(folders: [String], clipboard: Bool) throws {
        self.init(try folders.isEmpty ? nil : FolderWatcher(folders), try clipboard ? Self.clipboardWatcher() : nil)
    }

    private init(_ folders: FolderWatcher?, _ clipboard: ClipboardWatcher?) {
        self.folders = folders
        self.clipboard = clipboard
    }

    /// The desktop's screenshot folders, and the clipboard if that is wanted and can be watched.
    package static func ofDesktop(withClipboard: Bool = true) throws -> CodeWatcher {
        let folders = try FolderWatcher(UserFolders.forScreenshots, awaiting: [UserFolders.pictures])
        do { return CodeWatcher(folders, try withClipboard ? Self.clipboardWatcher() : nil) } catch {
            let watcher = CodeWatcher(folders, nil)
            watcher.clipboardObstacle = error
            return watcher
        }
    }

    package var watchedFolders: [String] { folders?.folders.filter(Files.isFolder) ?? [] }
    package var watchesClipboard: Bool { clipboard != nil }

    /// Calls `offer` for each picture or copy that holds Tiqr links, until it is cancelled. Others are passed over silently.
    package func run(cancellation: Cancellation, offer: ([ScannedCode]) -> Void) throws -> Never {
        let interruption = try cancellation.descriptor()
        while true {
            if newFiles.isEmpty {
                let events = [interruption, folders?.events, clipboard?.events].compactMap { $0 }
                _ = Descriptor.readable(among: events, milliseconds: clipboard?.patienceMilliseconds)
                newFiles = try folders?.newFiles() ?? []
            }
            try cancellation.check()

            guard let sighting = try nextSighting(cancellation), !isTwin(sighting) else { continue }
            last = sighting
            offer(sighting.codes)
        }
    }

    /// If no file woke the watcher that this one has taken over from, a copy did.
    private static func clipboardWatcher() throws -> ClipboardWatcher {
        try ClipboardWatcher(isContentNew: Upgrade.unreadFiles == [])
    }

    private func nextSighting(_ cancellation: Cancellation) throws(Outdated) -> Sighting? {
        let copied = newFiles.isEmpty ? clipboard?.newContent(cancellation: cancellation) : nil
        guard !newFiles.isEmpty || copied != nil else { return nil }
        guard !upgrade.hasHappened else { throw Outdated(upgrade: upgrade, unread: newFiles) }
        let path = newFiles.isEmpty ? nil : newFiles.removeFirst()
        let scan: Scan?
        if let path {
            scan =
                PictureFormat(ofFile: path) == nil ? nil : try? CodeSource.file(path).scan(cancellation: cancellation)
        } else {
            scan = copied.flatMap { try? CodeSource.scan($0, cancellation) }
        }
        guard let codes = try? scan?.tiqrCodes(of: nil) else { return nil }
        return Sighting(codes: codes, file: path.flatMap(FileVersion.init), wasCopied: path == nil)
    }

    private func isTwin(_ sighting: Sighting) -> Bool {
        guard let last, last.codes == sighting.codes else { return false }
        // A file in a new folder can be reported while it is being written, and again when it is closed.
        if let file = sighting.file, file == last.file { return true }
        return last.wasCopied != sighting.wasCopied && last.age.milliseconds < Self.twinMilliseconds
    }
}
