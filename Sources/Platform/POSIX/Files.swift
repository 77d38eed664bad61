import CLinux
import Encodings
import FoundationEssentials
import Glibc
import Product

package enum Files {
    /// As many links in a row as the kernel follows.
    private static let linkLimit: Int = 40

    /// False only when nothing is there. A path that cannot be examined may hold something that must not be replaced.
    package static func exists(_ path: String) -> Bool {
        var status = stat()
        return lstat(path, &status) == 0 || ![ENOENT, ENOTDIR, ENAMETOOLONG].contains(errno)
    }

    package static func status(_ path: String) -> stat? {
        var status = stat()
        return stat(path, &status) == 0 ? status : nil
    }

    package static func isFolder(_ path: String) -> Bool {
        status(path).map { $0.st_mode & S_IFMT == S_IFDIR } ?? false
    }

    package static func isRegular(_ path: String) -> Bool {
        status(path).map { $0.st_mode & S_IFMT == S_IFREG } ?? false
    }

    package static func isProgram(_ path: String) -> Bool { access(path, X_OK) == 0 && !isFolder(path) }

    package static func isOpenToOthers(_ path: String) -> Bool {
        status(path).map { $0.st_mode & S_IFMT == S_IFREG && $0.st_mode & 0o077 != 0 } ?? false
    }

    package static func folder(of path: String) -> String {
        var copy = Array(path.utf8CString)
        return copy.withUnsafeMutableBufferPointer { String(cString: dirname($0.baseAddress)) }
    }

    package static func name(of path: String) -> String { URL(filePath: path).lastPathComponent }

    /// The absolute path with links followed, if it exists and is UTF-8.
    package static func resolved(_ path: String) -> String? {
        guard let result = realpath(path, nil) else { return nil }
        defer { free(result) }
        return String(validatingCString: result)
    }

    /// The same file from any working folder. Links are not followed, so that they may be changed later.
    package static func absolute(_ path: String) throws(PathNotUTF8) -> String {
        if path.startsWithBytes("/") { return path }
        guard let current = resolved(".") else { throw PathNotUTF8(source: "PWD") }
        return "/" + "\(current)/\(path)".split(byte: "/").filter { !$0.isEmpty && $0 != "." }.joined(separator: "/")
    }

    /// The path that a symbolic link names, whether or not anything is there. Nil for anything but a link.
    package static func target(ofLink path: String) -> String? {
        guard let target = try? FileManager.default.destinationOfSymbolicLink(atPath: path) else { return nil }
        return target.startsWithBytes("/") ? target : "\(folder(of: path))/\(target)"
    }

    package static func names(in folder: String) throws(SystemError) -> [String] {
        do { return try FileManager.default.contentsOfDirectory(atPath: folder) } catch {
            throw SystemError(((error as? CocoaError)?.underlying as? POSIXError)?.code.rawValue ?? EIO)
        }
    }

    package static func read(_ path: String, limit: Int) throws(SystemError) -> Bytes {
        try Descriptor.openForReading(path).readAll(limit: limit)
    }

    /// Opens a new file for writing. If anything is there already, it throws `EEXIST`.
    package static func create(_ path: String, mode: mode_t = 0o600) throws(SystemError) -> Descriptor {
        let file = try Descriptor.open(path, flags: O_WRONLY | O_CREAT | O_EXCL, mode: mode)
        HomeOwner.receive(file, in: folder(of: path))
        return file
    }

    /// Writes a file that holds nothing precious, replacing one that is there.
    package static func overwrite(_ path: String, with bytes: Bytes, mode: mode_t = 0o644) throws(SystemError) {
        try Descriptor.open(path, flags: O_WRONLY | O_CREAT | O_TRUNC, mode: mode).write(bytes)
    }

    /// Through a second file, so that a full disk cannot empty the first. A link stays a link.
    ///
    /// A link's missing target is created, but not its folder, which may be on a drive that is not mounted.
    package static func replace(_ link: String, with bytes: Bytes, mode: mode_t = 0o644) throws(SystemError) {
        try makeFolders(folder(of: link))
        let chain = Array(sequence(first: link, next: target(ofLink:)).prefix(linkLimit))
        guard chain.count < linkLimit, let path = chain.last else { throw SystemError(ELOOP) }
        let temporary = temporaryName(in: folder(of: path))
        defer { unlink(temporary) }
        try create(temporary, mode: mode).write(bytes)
        syncIfPossible(temporary)
        guard rename(temporary, path) == 0 else { throw SystemError() }
    }

    /// It never replaces a file.
    package static func move(_ path: String, to other: String) throws(SystemError) {
        guard !exists(other) else { throw SystemError(EEXIST) }
        guard rename(path, other) == 0 else { throw SystemError() }
        try syncFolder(folder(of: other))
    }

    /// Makes processes take turns, unless the folder cannot be locked in that time.
    package static func withLockIfPossible<Value>(onFolder path: String, milliseconds: Int, _ body: () throws -> Value)
        rethrows -> Value
    {
        let folder = try? Descriptor.open(path, flags: O_RDONLY | O_DIRECTORY)
        let clock = Stopwatch()
        while let folder, flock(folder.number, LOCK_EX | LOCK_NB) != 0, errno == EWOULDBLOCK,
            clock.milliseconds < milliseconds
        {
            usleep(2000)
        }
        return try withExtendedLifetime(folder, body)
    }

    /// Makes a folder and its missing parents, private to the user and on disk when this returns.
    package static func makeFolders(_ path: String) throws(SystemError) {
        guard !isFolder(path) else { return }
        let parent = folder(of: path)
        if parent != path { try makeFolders(parent) }
        if mkdir(path, 0o700) == 0 {
            HomeOwner.receive(try Descriptor.open(path, flags: O_RDONLY | O_DIRECTORY | O_NOFOLLOW), in: parent)
        } else if errno != EEXIST {
            throw SystemError()
        }
        try syncFolder(parent)
    }

    package static func syncFolder(_ path: String) throws(SystemError) {
        do { try Descriptor.open(path, flags: O_RDONLY | O_DIRECTORY).sync() } catch {
            // Some file systems cannot sync a folder, and a drop folder cannot be opened. Neither is a failed write.
            guard error.number == EINVAL || error.number == EACCES else { throw error }
        }
    }

    /// Puts a file that someone else wrote on disk, with its name. A pipe or a read-only medium needs none of that.
    package static func syncIfPossible(_ path: String) {
        guard isRegular(path) else { return }
        try? Descriptor.open(path, flags: O_RDONLY).sync()
        try? syncFolder(folder(of: path))
    }

    /// Creates a private file that appears whole or not at all, and is on disk when this returns.
    ///
    /// It never replaces a file: that throws `EEXIST`.
    package static func publish(_ content: UnsafeRawBufferPointer, at path: String) throws(SystemError) {
        let folder = folder(of: path)
        try makeFolders(folder)
        if try !publishUnnamed(content, at: path, in: folder) { try publishNamed(content, at: path, in: folder) }
        do { try syncFolder(folder) } catch {
            unlink(path)
            throw error
        }
    }

    /// The way that leaves nothing behind when the process is killed. False where the file system lacks it.
    private static func publishUnnamed(
        _ content: UnsafeRawBufferPointer, at path: String, in folder: String
    ) throws(SystemError) -> Bool {
        guard let file = try? Descriptor(owning: linux_open_unnamed(folder, 0o600)) else { return false }
        HomeOwner.receive(file, in: folder)
        try file.write(content)
        try file.sync()
        return withExtendedLifetime(file) {
            linkat(AT_FDCWD, "/proc/self/fd/\(file.number)", AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0
        }
    }

    private static func publishNamed(
        _ content: UnsafeRawBufferPointer, at path: String, in folder: String
    ) throws(SystemError) {
        let temporary = temporaryName(in: folder)
        defer { unlink(temporary) }
        do {
            let file = try create(temporary)
            try file.write(content)
            try file.sync()
        }
        // FAT has no hard links, and NFS has no rename that refuses to replace.
        if linux_rename_no_replace(temporary, path) == 0 || (errno != EEXIST && link(temporary, path) == 0) { return }
        // Some FUSE mounts have neither. An empty file claims the name, so the rename replaces only what is ours.
        _ = try create(path)
        guard rename(temporary, path) == 0 else {
            let error = SystemError()
            unlink(path)
            throw error
        }
    }

    private static func temporaryName(in folder: String) -> String {
        "\(folder)/.\(Product.name)-\(UInt64.random(in: 0...UInt64.max))"
    }
}
