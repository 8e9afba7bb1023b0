#include "device/energy.h"

#include "base/deadline.h"

#include <math.h>

#define WINDOW_S 0.5
#define FLUSH_MS 0.04

static int enqueue(Bench *bench, const gs_work *work, size_t count) {
    for (size_t i = 0; i < count; i++) {
        GS_TRY(work ? work->reset(work->context) : 0);
        GS_TRY(gs_timer_flush(&bench->timer));
        GS_TRY(work ? work->run(work->context, NULL) : 0);
    }
    return 0;
}

/* Keeps the device busy from one step of the counter to another, a window later. */
static int run_window(Bench *bench, const gs_work *work, double ms, double *millijoules) {
    size_t batch = (size_t)fmin(fmax(4 / ms, 1), 256);
    unsigned long long first = 0;
    unsigned long long last = 0;
    double launches = 0;
    double start = 0;
    nvml_energy(&bench->nvml, &last);
    deadline_set(bench->owner->limits.launch * 3 + 10 * WINDOW_S);
    for (int steps = 0;; launches += (double)batch) {
        unsigned long long before = last;
        GS_TRY(enqueue(bench, work, batch));
        nvml_energy(&bench->nvml, &last); /* while the batch runs, so that the device never idles */
        GS_TRY(bench->driver.stream_wait(NULL));
        if (last != before && ++steps <= 2) { /* the first step still covers the previous variant */
            first = last;
            launches = 0;
            start = process_clock();
        } else if (last != before && process_clock() - start >= WINDOW_S) {
            *millijoules = (double)(last - first) / launches;
            return 0;
        }
    }
}

int energy_measure(Bench *bench, const gs_work *work, double ms, double *millijoules) {
    if (bench->timer.filler && bench->flush_mj == 0)
        GS_TRY(run_window(bench, NULL, FLUSH_MS, &bench->flush_mj));
    GS_TRY(run_window(bench, work, ms, millijoules));
    *millijoules = fmax(*millijoules - bench->flush_mj, 1e-3);
    return 0;
}
