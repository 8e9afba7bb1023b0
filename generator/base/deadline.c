#include "base/deadline.h"

#include "base/process.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { TICK_US = 20 * 1000 };

static _Atomic long ticks_left; /* 0 while disarmed */

/* A timer would run on through a suspension. This thread stops with the rest of the process, so
 * any suspension costs one tick. */
static void *count_down(void *unused) {
    for (;;) {
        usleep(TICK_US);
        long left = ticks_left;
        if (left && atomic_compare_exchange_strong(&ticks_left, &left, left - 1) && left == 1)
            kill(getpid(), SIGALRM);
    }
    return unused;
}

void deadline_set(double seconds) {
    static pid_t watched; /* a fork has no such thread */
    pthread_t thread;
    ticks_left = seconds > 0 ? 1 + (long)ceil(fmin(seconds, 1e9) * 1e6 / TICK_US) : 0;
    if (watched != getpid() && pthread_create(&thread, NULL, count_down, NULL) != 0)
        _exit(ERROR_MISSING);
    watched = getpid();
}
