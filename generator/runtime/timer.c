#include "timer.h"

#include "samples.h"

#include <time.h>

GS_API double gs_clock_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static int gs_timer_gate(gs_timer *timer, uint64_t limit_ns) {
    static const gs_shape one_thread = {.grid = {1, 1, 1}, .block = {1, 1, 1}};
    timer->gates++;
    return timer->gate ? gs_enqueue(timer->driver, NULL, timer->gate, &one_thread,
                                    (void *[]){&timer->released, &timer->gates, &limit_ns})
                       : 0;
}

GS_API int gs_timer_hold(gs_timer *timer) {
    enum { LIMIT_NS = 500 * 1000 * 1000 };
    return gs_timer_gate(timer, LIMIT_NS);
}

GS_API void gs_timer_release(gs_timer *timer) {
    *timer->released = timer->gates;
}

GS_API int gs_timer_flush(gs_timer *timer) {
    gs_shape shape = {.grid = {timer->sm_count * 8, 1, 1}, .block = {256, 1, 1}};
    if (!timer->filler)
        return 0;
    return gs_enqueue(timer->driver, NULL, timer->flush, &shape,
                      (void *[]){&timer->filler, &timer->filler_bytes});
}

GS_API int gs_timer_warm_up(gs_timer *timer) {
    enum { WARM_UP_NS = 20 * 1000 * 1000 };
    GS_TRY(gs_timer_gate(timer, WARM_UP_NS));
    return gs_timer_flush(timer);
}

GS_API int gs_timer_open(gs_timer *timer, const gs_driver *driver, void *module, bool flush_cache) {
    enum { DEVICE_MAPPED = 2 };
    *timer = (gs_timer){.driver = driver};

    GS_TRY(driver->allocate_pinned((void **)&timer->released, sizeof(int), DEVICE_MAPPED));
    *timer->released = 0;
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
    return 0;
}

GS_API int gs_timer_enqueue(gs_timer *timer, const gs_work *work, gs_span *span, bool is_rough) {
    const gs_driver *driver = timer->driver;
    GS_TRY(span->start ? 0 : driver->event_create(&span->start, 0));
    GS_TRY(span->stop ? 0 : driver->event_create(&span->stop, 0));
    GS_TRY(work->reset(work->context));
    GS_TRY(is_rough ? 0 : gs_timer_flush(timer));
    double start = gs_clock_ms();
    GS_TRY(driver->event_record(span->start, NULL));
    GS_TRY(work->run(work->context, NULL));
    GS_TRY(driver->event_record(span->stop, NULL));
    span->cpu_ms = gs_clock_ms() - start;
    return 0;
}

GS_API int gs_timer_read(const gs_timer *timer, const gs_span *span, double *ms) {
    float elapsed = 0;
    GS_TRY(timer->driver->event_elapsed(&elapsed, span->start, span->stop));
    *ms = elapsed > 1e-6f ? elapsed : 1e-6f;
    return 0;
}

static int gs_graph_repeat(const gs_graph *graph, void *stream) {
    for (int i = 0; i < graph->launches; i++)
        GS_TRY(graph->work->run(graph->work->context, stream));
    return 0;
}

GS_API int gs_graph_open(gs_graph *graph, gs_timer *timer, const gs_work *work, double ms) {
    enum { NON_BLOCKING = 1, GLOBAL = 0, RELAXED = 2, MOST = 64 };
    const double wanted_ms = 0.4;
    const gs_driver *driver = timer->driver;
    void *captured = NULL;
    *graph =
        (gs_graph){driver, work, NULL, ms * MOST < wanted_ms ? MOST : (int)(wanted_ms / ms) + 1};
    if (driver->is_host)
        return 0;
    GS_TRY(timer->recorder ? 0 : driver->stream_create(&timer->recorder, NON_BLOCKING));
    GS_TRY(driver->capture_begin(timer->recorder, timer->is_strict ? GLOBAL : RELAXED));
    int status = gs_graph_repeat(graph, timer->recorder);
    GS_TRY(driver->capture_end(timer->recorder, &captured));
    status = status ? status : driver->graph_instantiate(&graph->handle, captured, 0);
    driver->graph_destroy(captured);
    return status ? status : driver->graph_launch(graph->handle, NULL); /* the first is slow */
}

GS_API void gs_graph_close(gs_graph *graph) {
    if (graph->handle)
        graph->driver->graph_release(graph->handle);
    graph->handle = NULL;
}

static int gs_graph_reset(void *context) {
    const gs_work *work = ((const gs_graph *)context)->work;
    return work->reset(work->context);
}

static int gs_graph_run(void *context, void *stream) {
    const gs_graph *graph = context;
    return graph->handle ? graph->driver->graph_launch(graph->handle, stream)
                         : gs_graph_repeat(graph, stream);
}

GS_API gs_work gs_graph_work(gs_graph *graph) {
    return (gs_work){gs_graph_reset, gs_graph_run, graph};
}

enum { GS_BENCH_BATCH = 9, GS_BENCH_MS = 300 };

static int gs_take_samples(gs_timer *timer, const gs_work *work, bool is_gated, double *ms,
                           size_t count) {
    static gs_span spans[GS_BENCH_BATCH];
    int status = is_gated ? gs_timer_hold(timer) : 0;
    for (size_t i = 0; i < count && !status; i++)
        status = gs_timer_enqueue(timer, work, &spans[i], false);
    gs_timer_release(timer);
    GS_TRY(status ? status : timer->driver->stream_wait(NULL));
    for (size_t i = 0; i < count; i++)
        GS_TRY(gs_timer_read(timer, &spans[i], &ms[i]));
    return 0;
}

GS_API int gs_timer_bench(gs_timer *timer, const gs_work *once, bool in_graph, double *ms,
                          double *spread_ms) {
    double samples[GS_MAX_SAMPLES];
    size_t count = 0;
    gs_graph graph = {.launches = 1};
    GS_TRY(gs_timer_warm_up(timer));
    GS_TRY(gs_take_samples(timer, once, false, samples, 1));
    GS_TRY(in_graph ? gs_graph_open(&graph, timer, once, samples[0]) : 0);
    const gs_work work = in_graph ? gs_graph_work(&graph) : *once;
    size_t batch = samples[0] * GS_BENCH_BATCH > GS_BENCH_MS ? 3 : GS_BENCH_BATCH;
    for (double start = gs_clock_ms();
         count + batch <= GS_MAX_SAMPLES && (!count || gs_clock_ms() - start < GS_BENCH_MS);
         count += batch)
        GS_TRY(gs_take_samples(timer, &work, true, &samples[count], batch));
    *ms = gs_median(samples, count) / graph.launches;
    *spread_ms = gs_spread(samples, count) / graph.launches;
    gs_graph_close(&graph);
    return 0;
}
