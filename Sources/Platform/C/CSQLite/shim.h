#include <errno.h>
#include <sqlite3.h>

static inline int sqlite_set_option(sqlite3 *database, int option, int value) {
    return sqlite3_db_config(database, option, value, (int *)0);
}

static inline int sqlite_bind_copy(sqlite3_stmt *statement, int index, const void *bytes, sqlite3_uint64 count) {
    return sqlite3_bind_blob64(statement, index, count ? bytes : "", count, SQLITE_TRANSIENT);
}

static inline int sqlite_bind_text_copy(sqlite3_stmt *statement, int index, const char *text, sqlite3_uint64 count) {
    return sqlite3_bind_text64(statement, index, text, count, SQLITE_TRANSIENT, SQLITE_UTF8);
}

// These two use SQLite's own descriptor: closing a second one would drop the process's locks on the file.
static inline int sqlite_read_start(sqlite3 *database, void *buffer, int count) {
    sqlite3_file *file = 0;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    return file && file->pMethods ? file->pMethods->xRead(file, buffer, count, 0) : SQLITE_CANTOPEN;
}

static inline sqlite3_int64 sqlite_file_size(sqlite3 *database) {
    sqlite3_file *file = 0;
    sqlite3_int64 size = -1;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    if (file && file->pMethods) file->pMethods->xFileSize(file, &size);
    return size;
}

// Locks the file without recovering it from a journal, as any statement would.
static inline int sqlite_lock_file(sqlite3 *database, int level) {
    sqlite3_file *file = 0;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    if (!file || !file->pMethods) return SQLITE_CANTOPEN;
    return level == SQLITE_LOCK_NONE ? file->pMethods->xUnlock(file, level) : file->pMethods->xLock(file, level);
}

// Tries a reader's lock and gives it up again. Gives the system's reason if it was refused, and otherwise 0.
static inline int sqlite_lock_errno(sqlite3 *database) {
    errno = 0;
    if (sqlite_lock_file(database, SQLITE_LOCK_SHARED) != SQLITE_OK) return errno;
    sqlite_lock_file(database, SQLITE_LOCK_NONE);
    return 0;
}
