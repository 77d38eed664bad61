// Preloaded into tiqr-scan, this acts while a picture is being decoded, and reports what the process can still do.
#include <errno.h>
#include <fcntl.h>
#include <linux/keyctl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static void report(const char *what, long result) {
    char line[64];
    write(1, line, snprintf(line, sizeof line, "%s %s\n", what, result < 0 && errno == EPERM ? "denied" : "allowed"));
}

int zbar_scan_image(void *scanner, void *image) {
    report("file", open("/dev/null", O_RDONLY));
    report("socket", socket(AF_UNIX, SOCK_STREAM, 0));
    report("keyring", syscall(SYS_keyctl, KEYCTL_READ, KEY_SPEC_USER_KEYRING, NULL, 0));
    report("signal", syscall(SYS_kill, 0, 0));
    _exit(0);
}
