/* Times work on the default stream, for the tuner and for an executable's --bench alike.
 *
 * Samples are queued behind a gate kernel, which is released only when all are in the queue. The
 * CPU's delays in launching therefore never fall between two events. */
#pragma once

#include "launch.h"

enum { GS_TIMER_BATCH = 16 };

typedef struct {
    int (*reset)(void *context); /* before each sample, untimed */
    int (*run)(void *context);
    void *context;
} gs_work;

typedef struct {
    const gs_driver *driver;
    void *gate;
    void *flush;
    volatile int *released;
    gs_address filler; /* twice the L2 cache; 0 leaves the cache warm */
    size_t filler_bytes;
    int64_t sm_count;
    void *events[GS_TIMER_BATCH][2];
} gs_timer;

/* `module` holds the kernels of helpers/timer.cu; the host device needs none. */
GS_API int gs_timer_open(gs_timer *timer, const gs_driver *driver, void *module, bool flush_cache);
/* One sample with no gate. Work must run so once first, because a kernel's first launch may wait
 * for the device, and so for the gate. `doubt_ms` bounds how much the CPU may have added. */
GS_API int gs_timer_first(gs_timer *timer, const gs_work *work, double *ms, double *doubt_ms);
/* Up to GS_TIMER_BATCH samples. */
GS_API int gs_timer_sample(gs_timer *timer, const gs_work *work, double *ms, size_t count);
/* Keeps the device busy for a moment, so that an idle one raises its clocks. */
GS_API int gs_timer_warm_up(gs_timer *timer);
GS_API double gs_clock_ms(void);
