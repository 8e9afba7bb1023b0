#include "device/measure.h"

#include "base/deadline.h"
#include "device/check.h"
#include "device/launcher.h"
#include "device/sampling.h"
#include "runtime/samples.h"

#include <math.h>

#define TRUSTED_DOUBT 0.01 /* the first launch is a sample if the CPU added at most this share */
#define ENERGY_WINDOW_S 0.5
#define NVML_SHARE 0.02 /* of the time, at most, goes to asking NVML */

typedef struct {
    Bench *bench;
    Launcher launcher;
    bool poisons; /* before each launch */
    double samples[GS_MAX_SAMPLES];
    size_t count;
    const char *warning;
    Result result;
    Arena *arena;
} Measurement;

static int prepare(void *context) {
    const Measurement *run = context;
    GS_TRY(launcher_reset(&run->launcher));
    return run->poisons ? check_poison(run->bench) : 0;
}

static int launch(void *context) {
    return launcher_run(&((Measurement *)context)->launcher);
}

static void allow(const Measurement *run, size_t launches) {
    deadline_set(run->bench->owner->limits.launch * (double)launches);
}

static int take_samples(Measurement *run, Sampling rule) {
    for (size_t more;
         (more = LESSER(sampling_more(rule, run->samples, run->count), GS_TIMER_BATCH));
         run->count += more) {
        allow(run, more);
        GS_TRY(gs_timer_sample(&run->bench->timer, &(gs_work){prepare, launch, run},
                               &run->samples[run->count], more));
    }
    return 0;
}

/* While nothing is wrong NVML is asked only now and then, because it is slow to answer. */
static const char *disturbance(Bench *bench) {
    double start = process_clock();
    if (start < bench->nvml_due)
        return NULL;
    const char *found = nvml_disturbance(&bench->nvml);
    bench->nvml_due = found ? 0 : start + (process_clock() - start) / NVML_SHARE;
    return found;
}

static int time_variant(Measurement *run, Sampling rule) {
    GS_TRY(take_samples(run, rule));
    double median = gs_median(run->samples, run->count);
    if ((run->warning = disturbance(run->bench))) {
        run->count = 0;
        GS_TRY(take_samples(run, rule));
        median = fmin(median, gs_median(run->samples, run->count));
    }
    run->result.time_ms = median;
    run->result.spread_ms = gs_spread(run->samples, run->count);
    run->result.samples = (double)run->count;
    return 0;
}

/* Keeps the device busy from one step of the energy counter to another, a window later. */
static int measure_energy(Measurement *run) {
    const Bench *bench = run->bench;
    size_t batch = (size_t)fmin(fmax(4 / run->result.time_ms, 1), 256);
    unsigned long long first = 0;
    unsigned long long last = 0;
    double launches = 0;
    double start = 0;
    nvml_energy(&bench->nvml, &last);
    deadline_set(bench->owner->limits.launch * 3 + 10 * ENERGY_WINDOW_S);
    for (int steps = 0;; launches += (double)batch) {
        for (size_t i = 0; i < batch; i++) {
            GS_TRY(prepare(run));
            GS_TRY(launch(run));
        }
        unsigned long long before = last;
        nvml_energy(&bench->nvml, &last); /* while the batch runs, so that the device never idles */
        GS_TRY(bench->driver.stream_wait(NULL));
        if (last != before && ++steps <= 2) { /* the first step still covers the previous variant */
            first = last;
            launches = 0;
            start = process_clock();
        } else if (last != before && process_clock() - start >= ENERGY_WINDOW_S) {
            run->result.energy_mj = (double)(last - first) / launches;
            return 0;
        }
    }
}

/* Outputs are poisoned first, so that no launch can pass on what an earlier one left. */
static int checked_launch(Measurement *run, bool compare) {
    double ms = 0;
    double doubt_ms = 0;
    run->poisons = compare;
    allow(run, 1);
    GS_TRY(gs_timer_first(&run->bench->timer, &(gs_work){prepare, launch, run}, &ms, &doubt_ms));
    deadline_set(0);
    run->poisons = false;
    if (!run->count && doubt_ms <= TRUSTED_DOUBT * ms)
        run->samples[run->count++] = ms;
    return check_launch(run->bench, run->launcher.plan, compare, &run->result, run->arena);
}

/* The second check catches a fault that shows only in later launches. */
static int check_and_time(Measurement *run, Sampling sampling) {
    GS_TRY(checked_launch(run, true));
    if (run->result.status == STATUS_OK && !sampling.check_only) {
        GS_TRY(time_variant(run, sampling));
        GS_TRY(run->bench->job->energy ? measure_energy(run) : 0);
    }
    return run->result.status == STATUS_OK ? checked_launch(run, true) : 0;
}

/* CUDA's errors from 700 to 720 are a kernel's doing. Others, such as a failure of ECC, are not. */
static bool is_kernels_fault(int status) {
    return status >= 700 && status <= 720;
}

/* A launch that the driver refuses leaves the context usable. A fault in a kernel does not. */
static void conclude(Measurement *run, int status) {
    const gs_driver *driver = &run->bench->driver;
    bool refused = status && status == run->launcher.refusal && driver->stream_wait(NULL) == 0;
    deadline_set(0);
    if (!status)
        return;
    result_set_failure(&run->result, run->arena, refused ? STATUS_LAUNCH_ERROR : STATUS_CRASH, "%s",
                       gs_driver_error(driver, status));
    run->result.transient = refused ? status == GS_CU_OUT_OF_MEMORY : !is_kernels_fault(status);
}

bool measure_variant(Bench *bench, const Order *order, Reply *reply, Arena *arena, Error *error) {
    double start = process_clock();
    Measurement run = {bench, .arena = arena};
    bool opened = launcher_open(&run.launcher, bench, &order->runnable, &run.result, arena, error);
    if (opened && run.result.status == STATUS_OK)
        conclude(&run, check_and_time(&run, order->sampling));
    launcher_close(&run.launcher);
    run.result.bench_ms = 1e3 * (process_clock() - start);
    reply->result = run.result;
    reply->warning = run.warning;
    return opened;
}

bool measure_reference(Bench *bench, const Runnable *runnable, Result *result, Arena *arena,
                       Error *error) {
    Measurement run = {bench, .arena = arena};
    bool opened = launcher_open(&run.launcher, bench, runnable, &run.result, arena, error);
    if (opened && run.result.status == STATUS_OK)
        conclude(&run, checked_launch(&run, false));
    launcher_close(&run.launcher);
    *result = run.result;
    return opened;
}
