#include "timer.h"

#include <time.h>

GS_API double gs_clock_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static int gs_timer_gate(gs_timer *timer, uint64_t limit_ns) {
    static const gs_shape one_thread = {.grid = {1, 1, 1}, .block = {1, 1, 1}};
    if (!timer->gate)
        return 0;
    *timer->released = 0;
    return gs_enqueue(timer->driver, NULL, timer->gate, &one_thread,
                      (void *[]){&timer->released, &limit_ns});
}

static int gs_timer_flush(gs_timer *timer) {
    gs_shape shape = {.grid = {timer->sm_count * 8, 1, 1}, .block = {256, 1, 1}};
    if (!timer->filler)
        return 0;
    return gs_enqueue(timer->driver, NULL, timer->flush, &shape,
                      (void *[]){&timer->filler, &timer->filler_bytes});
}

GS_API int gs_timer_warm_up(gs_timer *timer) {
    enum { WARM_UP_NS = 20 * 1000 * 1000 };
    GS_TRY(gs_timer_gate(timer, WARM_UP_NS));
    GS_TRY(gs_timer_flush(timer));
    return timer->driver->stream_wait(NULL);
}

GS_API int gs_timer_open(gs_timer *timer, const gs_driver *driver, void *module, bool flush_cache) {
    enum { DEVICE_MAPPED = 2 };
    *timer = (gs_timer){.driver = driver};
    for (int i = 0; i < 2 * GS_TIMER_BATCH; i++)
        GS_TRY(driver->event_create(&timer->events[i / 2][i % 2], 0));
    GS_TRY(driver->allocate_pinned((void **)&timer->released, sizeof(int), DEVICE_MAPPED));
    if (driver->is_host)
        return 0;
    int device = 0;
    GS_TRY(driver->context_device(&device));
    GS_TRY(driver->module_function(&timer->gate, module, "gs_gate"));
    GS_TRY(driver->module_function(&timer->flush, module, "gs_flush"));
    timer->sm_count = gs_device_number(driver, GS_DEVICE_SM_COUNT, device);
    if (flush_cache) {
        timer->filler_bytes = 2 * (size_t)gs_device_number(driver, GS_DEVICE_L2_BYTES, device);
        GS_TRY(driver->allocate(&timer->filler, timer->filler_bytes));
        GS_TRY(driver->set8(timer->filler, 0, timer->filler_bytes, NULL));
    }
    return gs_timer_warm_up(timer);
}

static int gs_timer_enqueue(gs_timer *timer, const gs_work *work, size_t count) {
    for (size_t i = 0; i < count; i++) {
        GS_TRY(work->reset(work->context));
        GS_TRY(gs_timer_flush(timer));
        GS_TRY(timer->driver->event_record(timer->events[i][0], NULL));
        GS_TRY(work->run(work->context));
        GS_TRY(timer->driver->event_record(timer->events[i][1], NULL));
    }
    return 0;
}

static int gs_timer_collect(gs_timer *timer, double *ms, size_t count) {
    GS_TRY(timer->driver->stream_wait(NULL));
    for (size_t i = 0; i < count; i++) {
        float elapsed = 0;
        GS_TRY(timer->driver->event_elapsed(&elapsed, timer->events[i][0], timer->events[i][1]));
        ms[i] = elapsed > 1e-6f ? elapsed : 1e-6f;
    }
    return 0;
}

GS_API int gs_timer_first(gs_timer *timer, const gs_work *work, double *ms, double *doubt_ms) {
    double start = gs_clock_ms();
    GS_TRY(gs_timer_enqueue(timer, work, 1));
    *doubt_ms = timer->driver->is_host ? 0.1 : gs_clock_ms() - start;
    return gs_timer_collect(timer, ms, 1);
}

GS_API int gs_timer_sample(gs_timer *timer, const gs_work *work, double *ms, size_t count) {
    enum { GATE_LIMIT_NS = 500 * 1000 * 1000 };
    GS_TRY(gs_timer_gate(timer, GATE_LIMIT_NS));
    int status = gs_timer_enqueue(timer, work, count);
    *timer->released = 1;
    return status ? status : gs_timer_collect(timer, ms, count);
}
