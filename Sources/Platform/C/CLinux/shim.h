// Linux calls that Swift's Glibc module leaves out, or cannot import because they are variadic or macros.
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>
#include <wchar.h>

// Declared here because glibc hides them behind _GNU_SOURCE, which would have to be set for every module.
int pipe2(int descriptors[2], int flags);
int posix_spawn_file_actions_addclosefrom_np(posix_spawn_file_actions_t *actions, int from);
int accept4(int socket, struct sockaddr *address, socklen_t *length, int flags);
int wcwidth(wchar_t character);

static inline int linux_open_unnamed(const char *folder, mode_t mode) {
    return open(folder, __O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
}

static inline int linux_rename_no_replace(const char *from, const char *to) {
    return (int)syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 1 /* RENAME_NOREPLACE */);
}

static inline int linux_set_pipe_size(int pipe, int bytes) { return fcntl(pipe, 1031 /* F_SETPIPE_SZ */, bytes); }

static inline bool linux_is_signal_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static inline int linux_forbid_dumps(void) { return prctl(PR_SET_DUMPABLE, 0, 0, 0, 0); }

static inline int linux_signal_at_parent_death(int number) { return prctl(PR_SET_PDEATHSIG, number, 0, 0, 0); }

static inline int linux_process_descriptor(pid_t process) { return (int)syscall(SYS_pidfd_open, process, 0); }

// Only the portable build's link defines this.
extern const char tiqr_bundled_libraries[] __attribute__((weak));

static inline const char *linux_bundled_libraries(void) { return tiqr_bundled_libraries; }

// The user and process at the other end of a Unix socket. `struct ucred` is also hidden behind _GNU_SOURCE.
static inline bool linux_socket_peer(int socket, pid_t *process, uid_t *user) {
    struct { pid_t process; uid_t user; gid_t group; } peer;
    socklen_t length = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, 17 /* SO_PEERCRED */, &peer, &length) != 0) return false;
    *process = peer.process;
    *user = peer.user;
    return true;
}

// It never expires, but can be read once the wall clock has been set. Waking from sleep sets it.
static inline int linux_clock_change_descriptor(void) {
    int timer = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC);
    struct itimerspec never = {.it_value = {.tv_sec = (time_t)1 << 33}};
    if (timer >= 0) timerfd_settime(timer, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL);
    return timer;
}
