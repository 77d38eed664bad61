// Preloaded into tiqr-client, this takes away what LACKS names: "links", as on an rclone mount, or "locks", as on NFS
// without its lock service. With RIVAL set, another program writes that text to a name just before it would be linked.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

static int lacks(const char *feature) { return strcmp(getenv("LACKS"), feature) == 0; }

static int fail(int number) {
    errno = number;
    return -1;
}

long syscall(long number, ...) {
    if (number == SYS_renameat2 && lacks("links")) return fail(EINVAL);
    long values[6];
    va_list list;
    va_start(list, number);
    for (int index = 0; index < 6; index++) values[index] = va_arg(list, long);
    va_end(list);
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    return real(number, values[0], values[1], values[2], values[3], values[4], values[5]);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    return lacks("links") ? fail(EPERM) : syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}

int link(const char *from, const char *to) {
    FILE *rival = getenv("RIVAL") ? fopen(to, "wx") : NULL;
    if (rival) {
        fputs(getenv("RIVAL"), rival);
        fclose(rival);
    }
    return linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int fcntl(int file, int command, ...) {
    if (lacks("locks") && (command == F_SETLK || command == F_SETLKW || command == F_GETLK)) return fail(ENOLCK);
    va_list list;
    va_start(list, command);
    void *argument = va_arg(list, void *);
    va_end(list);
    return syscall(SYS_fcntl, file, command, argument);
}

int fcntl64(int file, int command, ...) __attribute__((alias("fcntl")));
