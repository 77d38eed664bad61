import Dispatch
import Encodings
import Glibc
import POSIX

/// Runs each transaction on the file that is at the keystore's path now. Threads take turns at it.
///
/// Sync tools and people replace that file under a running program. A SQLite connection that outlived this would serve
/// stale pages, write them over the new ones, and delete other processes' live journals.
final class Connection: @unchecked Sendable {
    enum Purpose {
        case reading
        case writing
        /// For notes and history, which are not worth a long wait.
        case noting

        fileprivate var patienceMilliseconds: Int { self == .noting ? 1000 : Database.patienceMilliseconds }
    }

    private struct Opened {
        let database: Database
        let version: FileVersion
        let wasSettled: Bool
    }

    /// A file that is being copied over is short or missing for a moment.
    private static let copyMilliseconds: Int = 2000
    private static let pauseMicroseconds: UInt32 = 20_000

    let path: String

    private let turns: DispatchQueue = DispatchQueue(label: "keystore")
    private var opened: Opened?
    /// The file as this connection left it, after finding its structure sound.
    private var soundVersion: FileVersion?

    init(path: String) throws {
        self.path = path
        opened = try open()
    }

    /// If the file is replaced meanwhile, `body` runs again on the new one.
    func transaction<Value>(for purpose: Purpose, _ body: (Database) throws -> Value) throws -> Value {
        try turns.sync {
            let clock = Stopwatch()
            while true {
                let current = try current(waiting: purpose != .noting)
                let result = Result { try run(body, on: current, for: purpose) }
                if current.version.isSameFile(as: FileVersion(at: path)) { return try result.get() }
                guard clock.milliseconds < purpose.patienceMilliseconds else {
                    throw KeystoreError.keepsChanging(path: path)
                }
            }
        }
    }

    /// Whether the file has not changed since a write of ours checked it.
    private var isKnownSound: Bool { soundVersion != nil && soundVersion == FileVersion(at: path) }

    private func run<Value>(_ body: (Database) throws -> Value, on current: Opened, for purpose: Purpose) throws
        -> Value
    {
        let database = current.database
        database.waitForOthers(milliseconds: purpose.patienceMilliseconds) { [path, version = current.version] in
            version.isSameFile(as: FileVersion(at: path))
        }
        guard purpose != .reading else { return try database.transaction(writing: false) { try body(database) } }
        guard !database.isReadOnly else {
            throw KeystoreError.unwritable(path: path, reason: SystemError(EACCES).reason)
        }
        // Without the last sync a power cut may undo a note, but it cannot damage the file.
        try database.script(purpose == .noting ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = EXTRA")
        var isSound = false
        let value = try database.transaction(writing: true) {
            // Writing through a damaged page pointer or page count could overwrite records that are still whole.
            try database.checkLength()
            isSound = isKnownSound
            if !isSound, purpose == .writing || database.isSmall {
                try database.checkStructure()
                isSound = true
            }

            return try body(database)
        }
        soundVersion = isSound ? FileVersion(at: path) : nil
        return value
    }

    private func current(waiting: Bool) throws -> Opened {
        if let opened, opened.wasSettled, opened.version == FileVersion(at: path) { return opened }
        opened = nil
        let clock = Stopwatch()
        while true {
            do {
                let fresh = try open()
                opened = fresh
                return fresh
            } catch {
                guard waiting, clock.milliseconds < Self.copyMilliseconds else { throw error }
                usleep(Self.pauseMicroseconds)
            }
        }
    }

    private func open() throws -> Opened {
        guard access(path, R_OK) == 0, !Files.isFolder(path), let version = FileVersion(at: path) else {
            let cause = SystemError(Files.isFolder(path) ? EISDIR : errno)
            try Files.requireNoBrokenLink(on: path)
            throw KeystoreError.unopenable(path: path, cause)
        }
        let wasSettled = version.isSettled
        let database = try Database(path: path)
        guard version.isSameFile(as: FileVersion(at: path)) else { return try open() }
        try checkSignature(of: database)
        guard !database.lacksLocks else { throw KeystoreError.noLocks(path: path) }
        Journal(ofKeystoreAt: path).setAsideIfForeign(to: database)
        try database.script("PRAGMA secure_delete = ON; PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY")
        return Opened(database: database, version: version, wasSettled: wasSettled)
    }

    /// Judges the raw header, so that SQLite never touches a foreign file or a newer format.
    private func checkSignature(of database: Database) throws {
        guard let start = database.firstBytes(100), start.starts(with: "SQLite format 3\0".utf8),
            start[68...].bigEndian(UInt32.self).map(Int.init) == Format.applicationID,
            let format = start[60...].bigEndian(UInt32.self).map(Int.init), format > 0
        else {
            throw KeystoreError.notAKeystore(path: path, isEmpty: database.fileSize == 0)
        }
        try Schema.check(format: format, of: path)
    }
}
