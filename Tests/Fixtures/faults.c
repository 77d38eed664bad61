// Preloaded into tiqr-client, this spoils its FAULT_AT-th change to a file, and then creates the file FAULT_MARK.
// FAULT is kill, error (that call fails), short (it writes half) or full (it writes half, and no later write works).
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int calls, disk_is_full;

static int is(const char *fault) { return strcmp(getenv("FAULT"), fault) == 0; }

static int strikes(void) {
    if (++calls != atoi(getenv("FAULT_AT"))) return 0;
    close(open(getenv("FAULT_MARK"), O_CREAT | O_WRONLY, 0600));
    if (is("kill")) kill(getpid(), SIGKILL);
    disk_is_full = is("full");
    return 1;
}

static int fail(void) {
    errno = is("full") ? ENOSPC : EIO;
    return -1;
}

// How many bytes a write may take, or -1.
static ssize_t allowed(int file, size_t count) {
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) return count;
    if (disk_is_full) return fail();
    if (!strikes()) return count;
    return is("error") ? fail() : (ssize_t)(count + 1) / 2;
}

ssize_t write(int file, const void *bytes, size_t count) {
    ssize_t taken = allowed(file, count);
    return taken < 0 ? -1 : syscall(SYS_write, file, bytes, taken);
}

ssize_t pwrite64(int file, const void *bytes, size_t count, off64_t offset) {
    ssize_t taken = allowed(file, count);
    return taken < 0 ? -1 : syscall(SYS_pwrite64, file, bytes, taken, offset);
}

static int fails(void) { return strikes() && !is("short"); }

int fsync(int file) { return fails() ? fail() : syscall(SYS_fsync, file); }

int fdatasync(int file) { return fails() ? fail() : syscall(SYS_fdatasync, file); }

int unlink(const char *path) { return fails() ? fail() : syscall(SYS_unlinkat, AT_FDCWD, path, 0); }

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    return fails() ? fail() : syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}
