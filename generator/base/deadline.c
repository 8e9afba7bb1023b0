#include "base/deadline.h"

#include "base/process.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { TICK_US = 20 * 1000 };

static _Atomic long ticks_left; /* 0 while disarmed */
static _Atomic long ticks_allowed;
static const volatile long long *_Atomic followed;

/* A timer would run on through a suspension. This thread stops with the rest of the process, so
 * any suspension costs one tick. */
static void *count_down(void *unused) {
    for (long long seen = 0;;) {
        usleep(TICK_US);
        long long progress = followed ? *followed : 0;
        long left = ticks_left;
        long next = progress == seen ? left - 1 : ticks_allowed;
        if (left && atomic_compare_exchange_strong(&ticks_left, &left, next) && next == 0 &&
            progress == seen)
            kill(getpid(), SIGALRM);
        seen = progress;
    }
    return unused;
}

void deadline_set(double seconds) {
    static pid_t watched; /* a fork has no such thread */
    pthread_t thread;
    ticks_left = ticks_allowed =
        seconds > 0 ? 1 + (long)ceil(fmin(seconds, 1e9) * 1e6 / TICK_US) : 0;
    if (watched != getpid() && pthread_create(&thread, NULL, count_down, NULL) != 0)
        _exit(ERROR_MISSING);
    watched = getpid();
}

void deadline_follow(const volatile long long *progress) {
    followed = progress;
}
