// Preloaded, this makes the machine seem to have slept for a minute once the file SLEPT_MARK exists.
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time) {
    int result = syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_BOOTTIME && access(getenv("SLEPT_MARK"), F_OK) == 0) time->tv_sec += 60;
    return result;
}
