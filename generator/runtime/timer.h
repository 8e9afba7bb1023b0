/* Times work on the default stream, for the tuner and for an executable's --bench alike.
 *
 * Samples are queued behind a gate kernel, which is released only when all are in the queue. The
 * CPU's delays in launching therefore never fall between two events. */
#pragma once

#include "launch.h"

typedef struct {
    int (*reset)(void *context); /* before each sample, untimed */
    int (*run)(void *context, void *stream);
    void *context;
} gs_work;

typedef struct {
    const gs_driver *driver;
    void *gate;
    void *flush;
    volatile unsigned *released; /* the number of the last gate that may open */
    unsigned gates;
    gs_address filler; /* twice the L2 cache; 0 leaves the cache warm */
    size_t filler_bytes;
    int64_t sm_count;
    bool is_strict; /* a graph's capture fails at a call that a caller's capture would fail at */
    void *recorder; /* a stream for capturing graphs */
} gs_timer;

/* The two events round one sample. A zeroed one makes them when it is first used. */
typedef struct {
    void *start;
    void *stop;
    double cpu_ms; /* from one to the other, which is the most that the CPU can add to the sample */
} gs_span;

/* Launches of some work, back to back, as a CUDA graph. */
typedef struct {
    const gs_driver *driver;
    const gs_work *work;
    void *handle; /* NULL on the host device, which repeats the work itself */
    int launches;
} gs_graph;

/* `module` holds the kernels of device/kernels/timer.cu; the host device needs none. */
GS_API int gs_timer_open(gs_timer *timer, const gs_driver *driver, void *module, bool flush_cache);
/* What is queued between these two starts only after the second. Work must have run once without
 * them, because a kernel's first launch may wait for the device, and so for the gate. */
GS_API int gs_timer_hold(gs_timer *timer);
GS_API void gs_timer_release(gs_timer *timer);
/* Queues the eviction of the L2 cache, unless it is to stay warm. */
GS_API int gs_timer_flush(gs_timer *timer);
/* Queues one sample. It can be read once the stream has passed it. A rough one leaves the cache
 * as it is. */
GS_API int gs_timer_enqueue(gs_timer *timer, const gs_work *work, gs_span *span, bool is_rough);
GS_API int gs_timer_read(const gs_timer *timer, const gs_span *span, double *ms);
/* Queues a moment's work, so that an idle device raises its clocks. */
GS_API int gs_timer_warm_up(gs_timer *timer);

/* Captures as many launches as hide the cost of the events, given about how long one takes. */
GS_API int gs_graph_open(gs_graph *graph, gs_timer *timer, const gs_work *work, double ms);
GS_API void gs_graph_close(gs_graph *graph);
/* Work whose one run is all the graph's launches. */
GS_API gs_work gs_graph_work(gs_graph *graph);

/* All of the above, for about a third of a second. It gives the median of one launch. */
GS_API int gs_timer_bench(gs_timer *timer, const gs_work *once, bool in_graph, double *ms,
                          double *spread_ms);

GS_API double gs_clock_ms(void);
