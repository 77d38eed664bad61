// Preloaded, this makes the folder HANGS and all in it never answer, as on a network drive whose server is gone.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void touch(const char *path) {
    while (strstr(path, getenv("HANGS"))) pause();
}

int statx(int folder, const char *path, int flags, unsigned mask, struct statx *status) {
    touch(path);
    return syscall(SYS_statx, folder, path, flags, mask, status);
}

DIR *opendir(const char *path) {
    touch(path);
    DIR *(*real)(const char *) = dlsym(RTLD_NEXT, "opendir");
    return real(path);
}
