/// The tables of a keystore, and the way from each released format to the next.
enum Schema {
    /// One step. It runs inside a write that has the master key, so a file is migrated whole or not at all.
    struct Migration: Sendable {
        let name: String
        /// SQL, which a new keystore runs too.
        let tables: String
        var content: @Sendable (Transaction) throws -> Void = { _ in }
    }

    /// The first leads from format 1 to format 2. A released one never changes.
    ///
    /// A read-only file is never migrated, so records have to be readable in every format.
    static let migrations: [Migration] = [
        Migration(
            name: "slots with key pairs, and a log of changes",
            tables: """
                ALTER TABLE slots ADD COLUMN device_data BLOB NOT NULL DEFAULT x'';
                ALTER TABLE slots ADD COLUMN wrapped_key_id TEXT NOT NULL DEFAULT '';
                ALTER TABLE slots ADD COLUMN private_key BLOB NOT NULL DEFAULT x'';
                ALTER TABLE slots ADD COLUMN public_key BLOB NOT NULL DEFAULT x'';
                ALTER TABLE slots ADD COLUMN boxed_key BLOB NOT NULL DEFAULT x'';
                CREATE TABLE changes (number INTEGER PRIMARY KEY, stamp TEXT NOT NULL, records TEXT NOT NULL);
                CREATE TABLE removals (record TEXT PRIMARY KEY, since INTEGER NOT NULL) WITHOUT ROWID;
                """,
            content: { try $0.giveSlotsKeyPairs() })
    ]

    static var format: Int { 1 + migrations.count }

    private static let firstFormat: String = """
        PRAGMA application_id = \(Format.applicationID);
        CREATE TABLE keystore (id TEXT NOT NULL, key_id TEXT NOT NULL, key_check BLOB NOT NULL);
        CREATE TABLE slots (id TEXT NOT NULL, kind TEXT NOT NULL, salt BLOB NOT NULL, memory_kib INTEGER NOT NULL,
            passes INTEGER NOT NULL, wrapped_key BLOB NOT NULL, checksum BLOB NOT NULL, label BLOB NOT NULL);
        CREATE TABLE records (id TEXT PRIMARY KEY, kind TEXT NOT NULL, sealed BLOB NOT NULL) WITHOUT ROWID;
        CREATE TABLE terms (hash BLOB, record TEXT, PRIMARY KEY (hash, record)) WITHOUT ROWID;
        CREATE TABLE notes (record TEXT PRIMARY KEY, sealed BLOB NOT NULL) WITHOUT ROWID;
        CREATE TABLE history (position INTEGER PRIMARY KEY, sealed BLOB NOT NULL);
        """

    static func create(format: Int, in database: Database) throws {
        try database.script(firstFormat)
        for migration in migrations.prefix(format - 1) { try database.script(migration.tables) }
        try database.script("PRAGMA user_version = \(format)")
    }

    static func check(format found: Int, of path: String) throws {
        guard found <= format else { throw KeystoreError.tooNew(path: path, format: found, newest: format) }
    }

    static func migrate(_ transaction: Transaction) throws {
        for migration in migrations.dropFirst(transaction.master.header.format - 1) {
            try transaction.database.script(migration.tables)
            try migration.content(transaction)
            transaction.master.header.format += 1
            try transaction.database.script("PRAGMA user_version = \(transaction.master.header.format)")
        }
    }
}
