import CSQLite
import Cryptography
import Encodings
import Failures
import Glibc
import POSIX

/// One SQLite connection. Its owner keeps threads apart.
final class Database {
    enum Value {
        case integer(Int)
        case text(String)
        case blob(Bytes)
    }

    /// A damaged file can hold any type in any column, so every getter converts and none fails.
    struct Row {
        fileprivate let statement: OpaquePointer

        func integer(_ column: Int32) -> Int { Int(sqlite3_column_int64(statement, column)) }

        func text(_ column: Int32) -> String { String(lossy: raw(column)) }

        func blob(_ column: Int32) -> Bytes { Bytes(raw(column)) }

        private func raw(_ column: Int32) -> UnsafeRawBufferPointer {
            let start = sqlite3_column_blob(statement, column)
            return .init(start: start, count: start == nil ? 0 : Int(sqlite3_column_bytes(statement, column)))
        }
    }

    static let patienceMilliseconds: Int = 10_000
    private static let pauseMicroseconds: UInt32 = 2000

    let path: String
    /// Where records are opened and sealed.
    let scratch: Scratch = Scratch()
    private var keepsWaiting: () -> Bool = { false }
    private var connection: OpaquePointer?
    private var statements: [String: OpaquePointer] = [:]

    /// Opens a file that exists, read-only if it must. Without a path, the database is in memory.
    init(path: String?) throws {
        self.path = path ?? "the new keystore"
        // The prefix keeps SQLite from reading a relative name as ":memory:" or as a URI.
        let name = path.map { $0.startsWithBytes("/") ? $0 : "./" + $0 } ?? ":memory:"
        try check(sqlite3_open_v2(name, &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nil))
        sqlite3_extended_result_codes(connection, 1)
        sqlite3_busy_handler(
            connection,
            { database, _ in
                usleep(Database.pauseMicroseconds)
                return database.map { Unmanaged<Database>.fromOpaque($0).takeUnretainedValue().keepsWaiting() } == true
                    ? 1 : 0
            }, Unmanaged.passUnretained(self).toOpaque())
        try check(sqlite_set_option(connection, SQLITE_DBCONFIG_DEFENSIVE, 1))
        for option in [SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_ENABLE_VIEW] {
            try check(sqlite_set_option(connection, option, 0))
        }
    }

    deinit {
        for statement in statements.values { sqlite3_finalize(statement) }
        sqlite3_close(connection)
    }

    var isReadOnly: Bool { sqlite3_db_readonly(connection, "main") == 1 }

    /// Whether the file system refuses every lock. SQLite would report that as another program's lock.
    var lacksLocks: Bool { sqlite_lock_errno(connection) == ENOLCK }

    var fileSize: Int { Int(sqlite_file_size(connection)) }

    /// Whether going through all of it costs little enough for a login to do so as a precaution.
    var isSmall: Bool { fileSize <= 1 << 20 }

    /// From now on, waits at most so long for other processes' transactions, and only while that is worth it.
    func waitForOthers(milliseconds: Int, while isWorthIt: @escaping () -> Bool) {
        let clock = Stopwatch()
        keepsWaiting = { clock.milliseconds < milliseconds && isWorthIt() }
    }

    /// Runs `body` while no process can change the file. Nil if one is doing so.
    @discardableResult
    func holdingLock<Value>(excludingWriters: Bool, _ body: () -> Value) -> Value? {
        defer { _ = sqlite_lock_file(connection, SQLITE_LOCK_NONE) }
        guard sqlite_lock_file(connection, SQLITE_LOCK_SHARED) == SQLITE_OK,
            !excludingWriters || sqlite_lock_file(connection, SQLITE_LOCK_RESERVED) == SQLITE_OK
        else { return nil }
        return body()
    }

    /// The file's first bytes, read without SQLite interpreting or recovering anything.
    func firstBytes(_ count: Int32) -> Bytes? {
        var bytes = Bytes(repeating: 0, count: Int(count))
        return sqlite_read_start(connection, &bytes, count) == SQLITE_OK ? bytes : nil
    }

    /// The database as the bytes of a file.
    func serialized() throws -> Bytes {
        var size: sqlite3_int64 = 0
        guard let start = sqlite3_serialize(connection, "main", &size, 0) else { throw failure(SQLITE_NOMEM) }
        defer { sqlite3_free(start) }
        return Bytes(UnsafeBufferPointer(start: start, count: Int(size)))
    }

    func script(_ sql: String) throws { try check(sqlite3_exec(connection, sql, nil, nil, nil)) }

    func run(_ sql: String, _ values: Value..., each body: (Row) throws -> Void = { _ in }) throws {
        try run(sql, values, each: body)
    }

    func rows<Element>(_ sql: String, _ values: Value..., as convert: (Row) throws -> Element) throws -> [Element] {
        var elements: [Element] = []
        try run(sql, values) { elements.append(try convert($0)) }
        return elements
    }

    func integer(_ sql: String, _ values: Value...) throws -> Int {
        var result = 0
        try run(sql, values) { result = $0.integer(0) }
        return result
    }

    func transaction<Result>(writing: Bool, _ body: () throws -> Result) throws -> Result {
        try run(writing ? "BEGIN IMMEDIATE" : "BEGIN")
        do {
            let result = try body()
            // A read that met a damaged page cannot commit, though what it did read is good.
            if sqlite3_get_autocommit(connection) == 0 || writing { try run(writing ? "COMMIT" : "ROLLBACK") }
            return result
        } catch {
            if sqlite3_get_autocommit(connection) == 0 { try? run("ROLLBACK") }
            throw error
        }
    }

    private func run(_ sql: String, _ values: [Value], each body: (Row) throws -> Void) throws {
        let statement = try prepared(sql)
        defer { sqlite3_reset(statement) }
        for (index, value) in zip(Int32(1)..., values) {
            switch value {
            case .integer(let number): try check(sqlite3_bind_int64(statement, index, Int64(number)))
            case .text(let text): try check(sqlite_bind_text_copy(statement, index, text, UInt64(text.utf8.count)))
            case .blob(let bytes): try check(sqlite_bind_copy(statement, index, bytes, UInt64(bytes.count)))
            }
        }
        while case let status = sqlite3_step(statement), status != SQLITE_DONE {
            guard status == SQLITE_ROW else { throw failure(status) }
            try body(Row(statement: statement))
        }
    }

    private func prepared(_ sql: String) throws -> OpaquePointer {
        if let known = statements[sql] { return known }
        var statement: OpaquePointer?
        try check(sqlite3_prepare_v2(connection, sql, -1, &statement, nil))
        guard let statement else { throw failure(SQLITE_MISUSE) }
        statements[sql] = statement
        return statement
    }

    private func check(_ status: Int32) throws {
        guard status == SQLITE_OK else { throw failure(status) }
    }

    private func failure(_ status: Int32) -> any Error {
        let reason = String(cString: sqlite3_errstr(status))
        switch status & 0xff {
        case SQLITE_BUSY, SQLITE_LOCKED: return KeystoreError.busy(path: path)
        case SQLITE_IOERR, SQLITE_CANTOPEN:
            let number = sqlite3_system_errno(connection)
            return KeystoreError.unwritable(path: path, reason: number == 0 ? reason : SystemError(number).reason)
        case SQLITE_READONLY, SQLITE_FULL, SQLITE_PERM: return KeystoreError.unwritable(path: path, reason: reason)
        case SQLITE_NOMEM, SQLITE_MISUSE: return Fault("SQLite failed: \(reason)")
        case SQLITE_ERROR: return KeystoreError.damaged(path: path, .tables)
        default: return KeystoreError.damaged(path: path, .other(reason))
        }
    }
}

extension Database {
    func checkStructure() throws {
        guard try rows("PRAGMA quick_check(1)", as: { $0.text(0) }) == ["ok"] else {
            throw KeystoreError.damaged(path: path, .pages)
        }
        try checkLength()
    }

    func checkLength() throws {
        guard try integer("PRAGMA page_count") * integer("PRAGMA page_size") == fileSize
        else { throw KeystoreError.damaged(path: path, .length) }
    }
}
