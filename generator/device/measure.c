#include "device/measure.h"

#include "base/deadline.h"
#include "device/check.h"
#include "device/energy.h"
#include "device/launcher.h"
#include "runtime/samples.h"

#include <math.h>
#include <string.h>

#define TRUSTED_DOUBT 0.01 /* the first launch is a sample if the CPU added at most this share */
#define NVML_SHARE 0.02    /* of the time, at most, goes to asking NVML */

/* One variant. */
typedef struct {
    Launcher launcher;
    Check check;
    const Order *order;
    gs_work work;
    gs_graph graph;
    bool poisons;    /* before the next launch */
    bool is_due;     /* a turn in this round */
    bool is_queued;  /* and not yet judged */
    size_t turns;    /* that were judged */
    size_t asked;    /* samples in the coming turn */
    double first_ms; /* of the first launch, which has no gate */
    double doubt_ms; /* the most that the CPU added to that */
    double samples[GS_MAX_SAMPLES];
    size_t count;
    Result result;
} Run;

typedef struct {
    Bench *bench;
    LIST(Run) runs;
    bool compares;
    bool is_spoilt; /* by an overrun or a crash */
    Arena *arena;
} Measurement;

static int reset(void *context) {
    Run *run = context;
    GS_TRY(launcher_reset(&run->launcher));
    GS_TRY(run->poisons ? check_poison(&run->check) : 0);
    return launcher_overlay(&run->launcher);
}

static int launch(void *context, void *stream) {
    return launcher_run(&((Run *)context)->launcher, stream);
}

/* Poison disturbs a warm cache, so only with a cold one can the checked launch be a sample too. */
static size_t launches_in_turn(const Run *run) {
    return run->asked + (!run->asked || !run->check.bench->job->flush);
}

/* Outputs are poisoned before the last launch, so that it cannot pass on what an earlier one left.
 */
static int enqueue_launches(Run *run) {
    gs_work repeated = gs_graph_work(&run->graph);
    size_t launches = launches_in_turn(run);
    GS_TRY(launcher_begin(&run->launcher));
    for (size_t i = 0; i < launches; i++) {
        run->poisons = i + 1 == launches;
        GS_TRY(gs_timer_enqueue(&run->check.bench->timer,
                                run->graph.launches && !run->poisons ? &repeated : &run->work,
                                &run->check.check_slot->spans[i], run->order->sampling.check_only));
    }
    run->poisons = false;
    return 0;
}

static int enqueue_turn(Run *run, int64_t next_ticket) {
    Bench *bench = run->check.bench;
    double start = gs_clock_ms();
    if (run->asked && bench->job->graph && !run->graph.launches)
        GS_TRY(gs_graph_open(&run->graph, &bench->timer, &run->work, run->first_ms));
    GS_TRY(run->asked ? gs_timer_hold(&bench->timer) : 0);
    int status = enqueue_launches(run);
    gs_timer_release(&bench->timer);
    run->doubt_ms = bench->driver.is_host ? 0.1 : gs_clock_ms() - start;
    GS_TRY(status);
    run->is_queued = true;
    return check_enqueue(&run->check, next_ticket);
}

/* Every variant has at least two turns, since a fault may show only in later launches. */
static void plan_turn(const Measurement *measurement, Run *run) {
    Sampling rule = run->order->sampling;
    size_t more = rule.check_only ? 0
                  : run->count    ? sampling_more(rule, run->samples, run->count)
                                  : sampling_first(rule, run->first_ms);
    run->asked = LESSER(more, MOST_IN_ROUND);
    run->is_due =
        run->result.status == STATUS_OK && measurement->compares && (more || run->turns == 1);
    if (run->is_due && !rule.check_only && !more)
        run->asked = 1;
}

static int judge_turn(Measurement *measurement, Run *run) {
    const gs_timer *timer = &measurement->bench->timer;
    const gs_span *spans = run->check.check_slot->spans;
    for (size_t i = 0; i < run->asked; i++) {
        GS_TRY(gs_timer_read(timer, &spans[i], &run->samples[run->count]));
        run->samples[run->count++] /= GREATER(run->graph.launches, 1);
    }
    if (run->order->sampling.check_only) {
        double ms = 0;
        GS_TRY(gs_timer_read(timer, spans, &ms));
        run->result.time_ms = run->turns ? fmin(run->result.time_ms, ms) : ms;
    }
    if (run->turns++ == 0) {
        GS_TRY(gs_timer_read(timer, spans, &run->first_ms));
        if (run->doubt_ms <= TRUSTED_DOUBT * run->first_ms)
            run->samples[run->count++] = run->first_ms;
    }
    GS_TRY(check_judge(&run->check, &run->result, measurement->arena));
    measurement->is_spoilt = run->result.status == STATUS_OVERRUN;
    plan_turn(measurement, run);
    return 0;
}

/* Whatever ran after an overrun ran on spoilt data, and is not judged. */
static int judge_queued(Measurement *measurement) {
    GS_TRY(measurement->bench->driver.stream_wait(NULL));
    deadline_set(0);
    EACH(run, measurement->runs) {
        GS_TRY(run->is_queued && !measurement->is_spoilt ? judge_turn(measurement, run) : 0);
        run->is_queued = false;
    }
    return 0;
}

static Run *next_due(const Measurement *measurement, Run *from) {
    while (from < measurement->runs.items + measurement->runs.count && !from->is_due)
        from++;
    return from < measurement->runs.items + measurement->runs.count ? from : NULL;
}

/* The deadline starts again whenever the device moves on to another variant. */
static void arm_deadline(const Measurement *measurement, const Run *first) {
    size_t most = 0;
    EACH(run, measurement->runs)
        most = GREATER(most, run->is_due ? launches_in_turn(run) : 0);
    measurement->bench->owner->pulse->ticket = first->order->ticket;
    double limit = measurement->bench->owner->limits.launch;
    deadline_set(
        (measurement->compares ? limit : problem_limit(&measurement->bench->problem, limit)) *
        (double)most);
}

/* A launch that the driver refuses leaves the context usable. A fault in a kernel does not. */
static int run_round(Measurement *measurement) {
    bool is_idle = true;
    for (Run *run = next_due(measurement, measurement->runs.items), *next;
         run && !measurement->is_spoilt; run = next) {
        next = next_due(measurement, run + 1);
        if (is_idle)
            arm_deadline(measurement, run);
        int status = enqueue_turn(run, (next ? next : run)->order->ticket);
        GS_TRY(status == run->launcher.refusal ? 0 : status);
        is_idle = status || !next || check_needs_outputs(&run->check);
        GS_TRY(is_idle ? judge_queued(measurement) : 0);
        if (status && !measurement->is_spoilt) {
            result_set_failure(&run->result, measurement->arena, STATUS_LAUNCH_ERROR, "%s",
                               gs_driver_error(&measurement->bench->driver, status));
            run->result.transient = status == GS_CU_OUT_OF_MEMORY;
            run->is_due = false;
        }
    }
    return 0;
}

static int run_rounds(Measurement *measurement) {
    while (!measurement->is_spoilt && next_due(measurement, measurement->runs.items))
        GS_TRY(run_round(measurement));
    EACH(run, measurement->runs) {
        Result *result = &run->result;
        if (result->status != STATUS_OK || run->is_due || run->order->sampling.check_only)
            continue;
        result->time_ms =
            fmin(result->samples ? result->time_ms : INFINITY, gs_median(run->samples, run->count));
        result->spread_ms = gs_spread(run->samples, run->count);
        result->samples = (double)run->count;
    }
    return 0;
}

/* While nothing is wrong NVML is asked only now and then, because it is slow to answer. */
static const char *disturbance(Bench *bench) {
    double start = process_clock();
    if (start < bench->nvml_due)
        return NULL;
    const char *found = nvml_disturbance(&bench->nvml, *device_companions(bench->owner));
    bench->nvml_due = found ? 0 : start + (process_clock() - start) / NVML_SHARE;
    return found;
}

static int measure_energy(Measurement *measurement, Run *run) {
    measurement->bench->owner->pulse->ticket = run->order->ticket;
    run->is_due = true; /* its check */
    GS_TRY(launcher_begin(&run->launcher));
    GS_TRY(energy_measure(measurement->bench, &run->work, run->result.time_ms,
                          &run->result.energy_mj));
    return run_round(measurement);
}

static int run_all(Measurement *measurement, const char **warning) {
    GS_TRY(run_rounds(measurement));
    if (!measurement->is_spoilt && measurement->compares &&
        (*warning = disturbance(measurement->bench))) {
        EACH(run, measurement->runs) {
            run->count = 0;
            plan_turn(measurement, run);
        }
        GS_TRY(run_rounds(measurement));
    }
    EACH(run, measurement->runs)
        if (measurement->bench->job->energy && run->result.samples > 0) {
            run->is_due = measurement->is_spoilt;
            GS_TRY(measurement->is_spoilt ? 0 : measure_energy(measurement, run));
        }
    return 0;
}

/* CUDA's errors from 700 to 720 are a kernel's doing. Others, such as a failure of ECC, are not. A
 * stray write can make a later variant crash, so the first that made one takes the blame. */
static void blame(Measurement *measurement, int status) {
    const Bench *bench = measurement->bench;
    Run *culprit = measurement->runs.items;
    EACH(run, measurement->runs) {
        culprit = run->order->ticket == bench->owner->pulse->ticket && !measurement->is_spoilt
                      ? run
                      : culprit;
        if (!measurement->is_spoilt &&
            (measurement->is_spoilt =
                 run->check.check_slot && run->check.check_slot->report.broken_inverted))
            check_judge(&(culprit = run)->check, &run->result, measurement->arena);
    }
    EACH(run, measurement->runs)
        run->is_due |= bench->job->energy && run->result.status == STATUS_OK;
    culprit->is_due = false;
    if (measurement->is_spoilt)
        return;
    result_set_failure(&culprit->result, measurement->arena, STATUS_CRASH, "%s",
                       gs_driver_error(&bench->driver, status));
    culprit->result.transient = status < 700 || status > 720;
}

static bool open_runs(Measurement *measurement, LaunchBatch batch, Error *error) {
    static Run runs[LAUNCH_BATCH_MOST];
    Bench *bench = measurement->bench;
    measurement->runs.items = memset(runs, 0, batch.count * sizeof *runs);
    measurement->runs.count = batch.count;
    for (size_t i = 0; i < batch.count; i++)
        if (!launcher_reserve(bench, &batch.items[i].runnable.plan, &runs[i].result,
                              measurement->arena, error))
            return false;
    EACH(run, measurement->runs) {
        size_t i = POSITION(run, measurement->runs);
        run->order = &batch.items[i];
        run->launcher.overlay = measurement->compares ? bench->problem.overlay : (Overlay){0};
        run->work = (gs_work){reset, launch, run};
        *bench->owner->pulse = (gs_pulse){run->order->ticket};
        if (run->result.status == STATUS_OK &&
            !launcher_open(&run->launcher, bench, run->order, &run->result, measurement->arena,
                           error))
            return false;
        if ((run->is_due = run->result.status == STATUS_OK))
            check_open(&run->check, bench, &bench->check_slots[i],
                       run->order->runnable.plan.arguments, measurement->compares);
    }
    return true;
}

/* Each is charged its own launches, and an even share of the rest. */
static void report(const Measurement *measurement, double ms, Reply *reply) {
    EACH(run, measurement->runs)
        ms -= run->result.bench_ms = run->first_ms * (double)(run->count + 1);
    EACH(run, measurement->runs) {
        run->result.bench_ms += fmax(ms, 0) / (double)measurement->runs.count;
        if (!run->is_due)
            *LIST_ADD(measurement->arena, &reply->outcomes) =
                (Outcome){run->order->ticket, run->result};
        gs_graph_close(&run->graph);
        EACH(image, run->order->runnable.images)
            if (run->result.status != STATUS_OK)
                modules_forget(&measurement->bench->modules, image, run->order->instance);
    }
}

/* On the host device a wrong variant may have written to the worker's own memory. The gate runs one
 * at a time there, so that this is never blamed on the next. */
static bool may_have_hurt_worker(const Measurement *measurement) {
    const Bench *bench = measurement->bench;
    bool is_wrong =
        bench->problem.is_case && measurement->runs.items->result.status == STATUS_WRONG;
    return bench->driver.is_host && (measurement->is_spoilt || is_wrong);
}

static bool measure(Measurement *measurement, LaunchBatch batch, Reply *reply, Error *error) {
    Bench *bench = measurement->bench;
    double start = gs_clock_ms();
    if (!open_runs(measurement, batch, error))
        return false;
    int status = run_all(measurement, &reply->warning);
    deadline_set(0);
    if (status)
        blame(measurement, status);
    reply->fatal = status || may_have_hurt_worker(measurement);
    report(measurement, gs_clock_ms() - start, reply);
    *bench->owner->pulse = (gs_pulse){0};
    if (!reply->fatal)
        modules_end_batch(&bench->modules);
    return true;
}

bool measure_batch(Bench *bench, LaunchBatch batch, Reply *reply, Arena *arena, Error *error) {
    reply->last_ticket = batch.items[batch.count - 1].ticket;
    return measure(&(Measurement){bench, .compares = true, .arena = arena}, batch, reply, error);
}

bool measure_reference(Bench *bench, const Runnable *runnable, Result *result, Arena *arena,
                       Error *error) {
    Order order = {.runnable = *runnable, .sampling = {.check_only = true}};
    Reply reply = {0};
    if (!measure(&(Measurement){bench, .arena = arena}, (LaunchBatch){&order, 1}, &reply, error))
        return false;
    EACH(only, reply.outcomes)
        *result = only->result;
    return true;
}
