#include "device/measure.h"

#include "base/process.h"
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
    gs_work work;
    double timeout;
    double samples[GS_MAX_SAMPLES];
    size_t count;
    const char *warning;
    Result result;
    Arena *arena;
} Measurement;

static int take_samples(Measurement *run, Sampling rule) {
    for (size_t more;
         (more = LESSER(sampling_more(rule, run->samples, run->count), GS_TIMER_BATCH));
         run->count += more) {
        process_deadline(run->timeout * (double)more);
        GS_TRY(gs_timer_sample(&run->bench->timer, &run->work, &run->samples[run->count], more));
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
        Measurement again = {run->bench, .work = run->work, .timeout = run->timeout};
        GS_TRY(take_samples(&again, rule));
        median = fmin(median, gs_median(again.samples, again.count));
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
    process_deadline(run->timeout * 3 + 10 * ENERGY_WINDOW_S);
    for (int steps = 0;; launches += (double)batch) {
        for (size_t i = 0; i < batch; i++) {
            GS_TRY(run->work.reset(run->work.context));
            GS_TRY(run->work.run(run->work.context));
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

static int first_launch(Measurement *run, bool compare) {
    double doubt_ms = 0;
    process_deadline(run->timeout);
    GS_TRY(gs_timer_first(&run->bench->timer, &run->work, &run->samples[0], &doubt_ms));
    process_deadline(0);
    run->count = doubt_ms <= TRUSTED_DOUBT * run->samples[0];
    return check_launch(run->bench, &run->launcher.plan, compare, &run->result, run->arena);
}

/* The second check catches a fault that shows only in some launches, before the next variant is
 * blamed for it. */
static int check_and_time(Measurement *run, const json_t *request) {
    GS_TRY(check_poison(run->bench));
    GS_TRY(first_launch(run, true));
    if (run->result.status != STATUS_OK || json_flag_at(request, "check_only"))
        return 0;
    size_t checked = run->count;
    GS_TRY(time_variant(run, (Sampling){json_number_at(request, "rival_ms"),
                                        (size_t)json_integer_at(request, "samples")}));
    if (run->bench->job->energy)
        GS_TRY(measure_energy(run));
    process_deadline(0);
    bool launched_again = run->count > checked || run->warning || run->bench->job->energy;
    return launched_again
               ? check_launch(run->bench, &run->launcher.plan, true, &run->result, run->arena)
               : 0;
}

/* A launch that the driver refuses leaves the context usable. A fault in a kernel does not. */
static void conclude(Measurement *run, int status) {
    const gs_driver *driver = &run->bench->driver;
    bool refused = status && status == run->launcher.refusal && driver->stream_wait(NULL) == 0;
    process_deadline(0);
    if (status)
        result_set_failure(&run->result, run->arena, refused ? STATUS_LAUNCH_ERROR : STATUS_CRASH,
                           "%s", gs_driver_error(driver, status));
}

json_t *measure_variant(Bench *bench, const json_t *request, Error *error) {
    SCOPED_ARENA(arena);
    double start = process_clock();
    Measurement run = {bench, .timeout = json_number_at(request, "timeout"), .arena = &arena};
    bool opened = launcher_open(&run.launcher, bench, json_object_get(request, "variant"),
                                &run.result, &arena, error);
    run.work = launcher_work(&run.launcher);
    if (opened && run.result.status == STATUS_OK)
        conclude(&run, check_and_time(&run, request));
    launcher_close(&run.launcher);
    run.result.bench_ms = 1e3 * (process_clock() - start);
    json_t *reply = opened ? result_to_json(&run.result) : NULL;
    if (reply && run.warning)
        json_object_set_new(reply, "warning", json_string(run.warning));
    return reply;
}

bool measure_reference(Bench *bench, const json_t *variant, double timeout, Result *result,
                       Arena *arena, Error *error) {
    Measurement run = {bench, .timeout = timeout, .arena = arena};
    bool opened = launcher_open(&run.launcher, bench, variant, &run.result, arena, error);
    run.work = launcher_work(&run.launcher);
    if (opened && run.result.status == STATUS_OK)
        conclude(&run, first_launch(&run, false));
    launcher_close(&run.launcher);
    *result = run.result;
    return opened;
}
