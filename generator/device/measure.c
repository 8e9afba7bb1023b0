#include "device/measure.h"

#include "base/deadline.h"
#include "device/check.h"
#include "device/energy.h"
#include "device/executor.h"
#include "runtime/samples.h"

#include <math.h>
#include <string.h>

#define TRUSTED_DOUBT 0.01 /* the first launch is a sample if the CPU added at most this share */
#define HOST_DOUBT_MS 0.1  /* on the host device, where the CPU runs the kernel too */
#define STALLED_MS 400.0   /* the gate opens by itself soon after */
#define NVML_SHARE 0.02    /* of the time, at most, goes to asking NVML */

/* One variant. */
typedef struct {
    Executor executor;
    Check check;
    const Launch *launch;
    gs_work work;
    gs_graph graph;
    bool poisons;    /* before the next launch */
    bool is_due;     /* a turn in this round */
    bool is_queued;  /* and not yet judged */
    size_t turns;    /* that were judged */
    size_t asked;    /* samples in the coming turn */
    double first_ms; /* of the first launch, which has no gate */
    double samples[GS_MAX_SAMPLES];
    size_t count;
    Result result;
} LaunchState;

typedef struct {
    Bench *bench;
    LIST(LaunchState) states;
    bool compares;
    bool is_spoilt; /* by an overrun or a crash */
    Arena *arena;
} Measurement;

static int reset(void *context) {
    LaunchState *state = context;
    GS_TRY(executor_reset(&state->executor));
    GS_TRY(state->poisons ? check_poison(&state->check) : 0);
    return executor_overlay(&state->executor);
}

static int run_steps(void *context, void *stream) {
    LaunchState *state = context;
    int status = executor_run(&state->executor, stream);
    double ms = state->executor.host_ms;
    state->result.host_ms = state->result.host_ms > 0 ? fmin(state->result.host_ms, ms) : ms;
    return status;
}

/* Poison disturbs a warm cache, so only with a cold one can the checked launch be a sample too. */
static size_t launches_in_turn(const LaunchState *state) {
    return state->asked + (!state->asked || !state->check.bench->job->flush);
}

/* Outputs are poisoned before the last launch, so that it cannot pass on what an earlier one left.
 */
static int enqueue_launches(LaunchState *state) {
    gs_work repeated = gs_graph_work(&state->graph);
    size_t launches = launches_in_turn(state);
    GS_TRY(executor_begin(&state->executor));
    for (size_t i = 0; i < launches; i++) {
        state->poisons = i + 1 == launches;
        bool replays =
            state->graph.launches && (!state->poisons || state->check.bench->problem.in_graph);
        GS_TRY(gs_timer_enqueue(&state->check.bench->timer, replays ? &repeated : &state->work,
                                &state->check.check_slot->spans[i],
                                state->launch->sampling.check_only));
    }
    state->poisons = false;
    return 0;
}

/* Work that escaped the capture must be over before the outputs are poisoned for the replay. */
static int open_graph(LaunchState *state, Arena *arena) {
    Bench *bench = state->check.bench;
    bool is_check = bench->problem.in_graph;
    bench->timer.is_strict = state->executor.prepares_each_time = is_check;
    int status = gs_graph_open(&state->graph, &bench->timer, &state->work,
                               is_check ? INFINITY : state->first_ms);
    GS_TRY(bench->driver.context_wait());
    if (!status || !plan_has_launcher(state->executor.plan))
        return status;
    result_set_failure(&state->result, arena, is_check ? STATUS_WRONG : STATUS_LAUNCH_ERROR,
                       "its launcher synchronises, allocates or fails, so no graph can hold it: %s",
                       state->executor.refusal ? executor_refusal(&state->executor)
                                               : gs_driver_error(&bench->driver, status));
    return state->executor.refusal = status;
}

static int enqueue_turn(LaunchState *state, int64_t next_ticket, Arena *arena) {
    Bench *bench = state->check.bench;
    double start = gs_clock_ms();
    bool needs_graph = bench->problem.in_graph ? state->turns : state->asked && bench->job->graph;
    GS_TRY(needs_graph && !state->graph.launches ? open_graph(state, arena) : 0);
    GS_TRY(state->asked && !bench->is_ungated ? gs_timer_hold(&bench->timer) : 0);
    int status = enqueue_launches(state);
    gs_timer_release(&bench->timer);
    bench->is_ungated |= state->asked && gs_clock_ms() - start > STALLED_MS &&
                         plan_has_launcher(state->executor.plan);
    GS_TRY(status);
    state->is_queued = true;
    return check_enqueue(&state->check, next_ticket);
}

/* A fault may show only in later launches, so a variant has at least two turns. The exception is a
 * slow one that its first launch has shown to be a loser, since that could ship only through the
 * gate. */
static void plan_turn(const Measurement *measurement, LaunchState *state) {
    Sampling rule = state->launch->sampling;
    size_t more = rule.check_only ? 0
                  : state->count  ? sampling_more(rule, state->samples, state->count)
                                  : sampling_first(rule, state->first_ms);
    state->asked = LESSER(more, MOST_IN_ROUND);
    bool has_lost = state->turns == 1 && state->count && !rule.exactly && !rule.check_only && !more;
    state->is_due = state->result.status == STATUS_OK && measurement->compares && !has_lost &&
                    (more || state->turns == 1);
    if (state->is_due && !rule.check_only && !more)
        state->asked = 1;
}

static int judge_turn(Measurement *measurement, LaunchState *state) {
    const gs_timer *timer = &measurement->bench->timer;
    const gs_span *spans = state->check.check_slot->spans;
    for (size_t i = 0; i < state->asked; i++) {
        GS_TRY(gs_timer_read(timer, &spans[i], &state->samples[state->count]));
        state->samples[state->count++] /= GREATER(state->graph.launches, 1);
    }
    if (state->launch->sampling.check_only) {
        double ms = 0;
        GS_TRY(gs_timer_read(timer, spans, &ms));
        state->result.time_ms = state->turns ? fmin(state->result.time_ms, ms) : ms;
    }
    if (state->turns++ == 0) {
        GS_TRY(gs_timer_read(timer, spans, &state->first_ms));
        if ((timer->driver->is_host ? HOST_DOUBT_MS : spans->cpu_ms) <=
            TRUSTED_DOUBT * state->first_ms)
            state->samples[state->count++] = state->first_ms;
    }
    GS_TRY(check_judge(&state->check, &state->result, measurement->arena));
    measurement->is_spoilt = state->result.status == STATUS_OVERRUN;
    plan_turn(measurement, state);
    return 0;
}

/* Whatever ran after an overrun ran on spoilt data, and is not judged. */
static int judge_queued(Measurement *measurement) {
    GS_TRY(measurement->bench->driver.stream_wait(NULL));
    deadline_set(0);
    EACH(state, measurement->states) {
        GS_TRY(state->is_queued && !measurement->is_spoilt ? judge_turn(measurement, state) : 0);
        state->is_queued = false;
    }
    return 0;
}

static LaunchState *next_due(const Measurement *measurement, LaunchState *from) {
    while (from < measurement->states.items + measurement->states.count && !from->is_due)
        from++;
    return from < measurement->states.items + measurement->states.count ? from : NULL;
}

/* The deadline starts again whenever the device moves on to another variant. */
static void arm_deadline(const Measurement *measurement, const LaunchState *first) {
    size_t most = 0;
    EACH(state, measurement->states)
        most = GREATER(most, state->is_due ? launches_in_turn(state) : 0);
    measurement->bench->owner->pulse->ticket = first->launch->ticket;
    double limit = measurement->bench->owner->limits.launch;
    deadline_set(
        (measurement->compares ? limit : problem_limit(&measurement->bench->problem, limit)) *
        (double)most);
}

/* A launch that the driver refuses leaves the context usable. A fault in a kernel does not. */
static int run_round(Measurement *measurement) {
    bool is_idle = true;
    for (LaunchState *state = next_due(measurement, measurement->states.items), *next;
         state && !measurement->is_spoilt; state = next) {
        next = next_due(measurement, state + 1);
        if (is_idle)
            arm_deadline(measurement, state);
        int status = enqueue_turn(state, (next ? next : state)->launch->ticket, measurement->arena);
        GS_TRY(status == state->executor.refusal ? 0 : status);
        is_idle = status || !next || check_needs_outputs(&state->check);
        GS_TRY(is_idle ? judge_queued(measurement) : 0);
        if (status && !measurement->is_spoilt) {
            if (state->result.status == STATUS_OK)
                result_set_failure(&state->result, measurement->arena, STATUS_LAUNCH_ERROR, "%s",
                                   executor_refusal(&state->executor));
            state->result.transient = status == GS_CU_OUT_OF_MEMORY;
            state->is_due = false;
        }
    }
    return 0;
}

static int run_rounds(Measurement *measurement) {
    while (!measurement->is_spoilt && next_due(measurement, measurement->states.items))
        GS_TRY(run_round(measurement));
    EACH(state, measurement->states) {
        Result *result = &state->result;
        if (result->status != STATUS_OK || state->is_due || state->launch->sampling.check_only)
            continue;
        result->time_ms = fmin(result->samples ? result->time_ms : INFINITY,
                               gs_median(state->samples, state->count));
        result->spread_ms = gs_spread(state->samples, state->count);
        result->samples = (double)state->count;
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

static int measure_energy(Measurement *measurement, LaunchState *state) {
    measurement->bench->owner->pulse->ticket = state->launch->ticket;
    state->is_due = true; /* its check */
    GS_TRY(executor_begin(&state->executor));
    GS_TRY(energy_measure(measurement->bench, &state->work, state->result.time_ms,
                          &state->result.energy_mj));
    return run_round(measurement);
}

static int run_all(Measurement *measurement, const char **warning) {
    GS_TRY(run_rounds(measurement));
    if (!measurement->is_spoilt && measurement->compares &&
        (*warning = disturbance(measurement->bench))) {
        EACH(state, measurement->states) {
            state->count = 0;
            plan_turn(measurement, state);
        }
        GS_TRY(run_rounds(measurement));
    }
    EACH(state, measurement->states)
        if (measurement->bench->job->energy && state->result.samples > 0) {
            state->is_due = measurement->is_spoilt;
            GS_TRY(measurement->is_spoilt ? 0 : measure_energy(measurement, state));
        }
    return 0;
}

/* CUDA's errors from 700 to 720 are a kernel's doing. Others, such as a failure of ECC, are not. A
 * stray write can make a later variant crash, so the first that made one takes the blame. */
static void blame(Measurement *measurement, int status) {
    const Bench *bench = measurement->bench;
    LaunchState *culprit = measurement->states.items;
    EACH(state, measurement->states) {
        culprit = state->launch->ticket == bench->owner->pulse->ticket && !measurement->is_spoilt
                      ? state
                      : culprit;
        if (!measurement->is_spoilt &&
            (measurement->is_spoilt =
                 state->check.check_slot && state->check.check_slot->report.broken_inverted))
            check_judge(&(culprit = state)->check, &state->result, measurement->arena);
    }
    EACH(state, measurement->states)
        state->is_due |= bench->job->energy && state->result.status == STATUS_OK;
    culprit->is_due = false;
    if (measurement->is_spoilt)
        return;
    result_set_failure(&culprit->result, measurement->arena, STATUS_CRASH, "%s",
                       gs_driver_error(&bench->driver, status));
    culprit->result.transient = status < 700 || status > 720;
}

static bool open_states(Measurement *measurement, LaunchBatch batch, Error *error) {
    static LaunchState states[LAUNCH_BATCH_MOST];
    Bench *bench = measurement->bench;
    measurement->states.items = memset(states, 0, batch.count * sizeof *states);
    measurement->states.count = batch.count;
    for (size_t i = 0; i < batch.count; i++)
        if (!executor_reserve(bench, &batch.items[i].runnable.plan, &states[i].result,
                              measurement->arena, error))
            return false;
    EACH(state, measurement->states) {
        size_t i = POSITION(state, measurement->states);
        state->launch = &batch.items[i];
        state->executor.overlay = measurement->compares ? bench->problem.overlay : (Overlay){0};
        state->work = (gs_work){reset, run_steps, state};
        *bench->owner->pulse = (gs_pulse){state->launch->ticket};
        if (state->result.status == STATUS_OK &&
            !executor_open(&state->executor, bench, state->launch, &state->result,
                           measurement->arena, error))
            return false;
        state->is_due = state->result.status == STATUS_OK;
        if (state->is_due)
            check_open(&state->check, bench, &bench->check_slots[i],
                       state->launch->runnable.plan.arguments, measurement->compares);
    }
    return true;
}

/* Each is charged its own launches, and an even share of the rest. */
static void report(const Measurement *measurement, double ms, Reply *reply) {
    EACH(state, measurement->states)
        ms -= state->result.bench_ms = state->first_ms * (double)(state->count + 1);
    EACH(state, measurement->states) {
        state->result.bench_ms += fmax(ms, 0) / (double)measurement->states.count;
        if (!state->is_due)
            *LIST_ADD(measurement->arena, &reply->results) =
                (LaunchResult){state->launch->ticket, state->result};
        gs_graph_close(&state->graph);
        EACH(image, state->launch->runnable.images)
            if (state->result.status != STATUS_OK)
                modules_forget(&measurement->bench->modules, image, state->launch->instance);
    }
}

/* On the host device a wrong variant may have written to the worker's own memory. The gate runs one
 * at a time there, so that this is never blamed on the next. */
static bool may_have_hurt_worker(const Measurement *measurement) {
    const Bench *bench = measurement->bench;
    bool is_wrong =
        bench->problem.is_case && measurement->states.items->result.status == STATUS_WRONG;
    return bench->driver.is_host && (measurement->is_spoilt || is_wrong);
}

static bool measure(Measurement *measurement, LaunchBatch batch, Reply *reply, Error *error) {
    Bench *bench = measurement->bench;
    double start = gs_clock_ms();
    if (!open_states(measurement, batch, error))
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
    Launch launch = {.runnable = *runnable, .sampling = {.check_only = true}};
    Reply reply = {0};
    if (!measure(&(Measurement){bench, .arena = arena}, (LaunchBatch){&launch, 1}, &reply, error))
        return false;
    EACH(only, reply.results)
        *result = only->result;
    return true;
}
