/* The pipeline of a search: trials go to the compile pool, to a device, and to the store. */
#include "compile/diagnosis.h"
#include "tune/study.h"

#include <math.h>
#include <stdlib.h>

#define STORE_SHARE 0.02 /* of the time, at most, goes to commits */
#define LONGEST_UNSAVED_S 0.5
#define PRIORITIES_S 0.1
enum {
    LOOKAHEAD = 512,
    PROPOSALS_AT_ONCE = 24,
    READY_PER_DEVICE = 3,
    TIMED_BATCH = 4,
    SENTINEL_SAMPLES = 7
};

/* A trial on its way. */
typedef struct Attempt {
    Task task; /* first, so that a task leads back here */
    Trial *trial;
    Variant variant;
    Digest key;
    Digest behaviour; /* under its oracle's conditions */
    bool submitted;
    bool failed_in_batch;
    struct Attempt *next;
} Attempt;

typedef struct {
    Study *study;
    Scheduler *scheduler;
    Search *search;
    Attempt *attempts;
    size_t count;
    size_t built;    /* of them */
    DigestMap twins; /* from a behaviour to the trial that measures it */
    Answer answer;   /* the search's latest */
    double start;
    double commit_due;
    double priorities_due;
    double quickest[MOST_CONTENDERS]; /* times, in order; 0 after the last */
    bool diagnosed; /* a first variant has compiled, or its failure has been looked into */
    Attempt sentinel;
    Arena arena;
} Pipeline;

static bool is_reusable(const Pipeline *self, const Stored *stored) {
    const Result *result = &stored->result;
    const Pool *pool = self->scheduler->pool;
    double limit =
        result->status == STATUS_TIMEOUT ? self->scheduler->options.limits.launch : pool->timeout;
    return stored->checks == CHECKS_REVISION &&
           (result->timeout_s == 0 || result->timeout_s >= limit * 0.9999) &&
           !toolchain_changed_file(pool->toolchain, stored->extras);
}

static void drop(Pipeline *self, Attempt *attempt) {
    Attempt **link = &self->attempts;
    while (*link != attempt)
        link = &(*link)->next;
    *link = attempt->next;
    self->count--;
    self->built -= attempt->trial->behaviour.hex[0] != '\0';
    variant_free(&attempt->variant);
    free(attempt);
}

/* The marks follow the device's drift, or after a slowdown every variant would look a loser. */
static void note_time(Pipeline *self, double ms) {
    double slowdown = drift_most(&self->study->drift, self->study->drift.epoch);
    ms /= drift_least(&self->study->drift, self->study->drift.epoch);
    for (double *slot = self->quickest; ms > 0 && slot < self->quickest + MOST_CONTENDERS; slot++)
        if (*slot == 0 || ms < *slot) {
            double displaced = *slot;
            *slot = ms;
            ms = displaced;
        }
    self->scheduler->rival_ms = self->quickest[0] * slowdown;
    self->scheduler->cutoff_ms = self->quickest[MOST_CONTENDERS - 1] * slowdown;
}

static bool conclude(Pipeline *self, Attempt *attempt, const Stored *stored, Error *error) {
    Study *study = self->study;
    const Job *job = self->scheduler->job;
    Trial *trial = attempt->trial;
    Result result = stored->result;
    if (!result.transient)
        store_add(self->scheduler->store, study->oracle.series,
                  config_settings(&attempt->variant.arena, &job->parameters, &trial->config),
                  attempt->key, stored);
    if (!job_score(job, &trial->config, study->place.size, &result, error))
        return false;
    study->field += digest_number(attempt->key.hex, sizeof attempt->key.hex) +
                    digest_number(&result.score, sizeof result.score);
    search_tell(self->search, trial, &result);
    if (job->objective == OBJECTIVE_TIME && !study->options.only_hints)
        note_time(self, result.time_ms);
    drop(self, attempt);
    return true;
}

/* The result is rounded as a rerun will find it. */
static bool finish(Pipeline *self, Attempt *attempt, Result result, Error *error) {
    Stored stored = {result, .checks = CHECKS_REVISION};
    stored.result.at_s = process_clock() - self->start;
    stored.result.score = stored.result.compile_ms = 0;
    for (size_t i = 0; i < attempt->variant.build_count; i++)
        stored.result.compile_ms += attempt->variant.builds[i]->binary.compile_ms;
    result_round(&stored.result);
    variant_add_extras(&attempt->variant, &stored.extras, &attempt->variant.arena);
    pairs_merge(&stored.extras, &attempt->variant.arena, self->scheduler->python_files);
    attempt->trial->epoch = self->study->drift.epoch;
    self->study->measured++;
    return conclude(self, attempt, &stored, error);
}

/* A batch can change what a source means, as when a name that it declares hides an overload. So a
 * variant that fails in one is compiled alone, and runs again unless that gives the same code. */
static bool settle(Pipeline *self, Attempt *attempt, Result result, Error *error) {
    Trial *trial = attempt->trial;
    bool is_doubted = status_is_fault(result.status) || result.status == STATUS_TIMEOUT;
    if (attempt->failed_in_batch && result.status == STATUS_OK)
        self->scheduler->pool->most = 1;
    if (!is_doubted || result.transient || !variant_is_batched(&attempt->variant))
        return finish(self, attempt, result, error);
    if (attempt->submitted) {
        Trial *stand_in = arena_copy(&self->arena, &(Trial){.finished = true, .result = result},
                                     sizeof *stand_in);
        schema_own(&as_result, &stand_in->result, &self->arena);
        digest_map_set(&self->twins, attempt->behaviour, stand_in);
    }
    attempt->failed_in_batch = true;
    attempt->submitted = false;
    trial->behaviour = (Digest){0};
    self->built--;
    return variant_request(&attempt->variant, self->scheduler->pool, self->scheduler->target,
                           COMPILE_ALONE, error);
}

static bool admit(Pipeline *self, Trial *trial, Error *error) {
    const Stored *stored = NULL;
    Attempt **last = &self->attempts;
    while (*last)
        last = &(*last)->next;
    Attempt *attempt = *last = memory_new(1, sizeof *attempt);
    *attempt = (Attempt){{&attempt->variant}, trial};
    self->count++;
    if (!oracle_plan(&self->study->oracle, &trial->config, &attempt->variant, &attempt->key,
                     error) ||
        !store_find(self->scheduler->store, attempt->key, &stored, &attempt->variant.arena, error))
        return false;
    if (!stored || !is_reusable(self, stored))
        return variant_request(&attempt->variant, self->scheduler->pool, self->scheduler->target,
                               COMPILE_BATCHED, error);
    self->study->reused++;
    return conclude(self, attempt, stored, error);
}

/* A strategy that does not learn is asked far ahead, so that batches are full and the longest
 * compilations start first. One that learns is asked as late as keeps the workers fed, and for a
 * few more only where time is the budget. */
static bool has_room(const Pipeline *self) {
    const Scheduler *scheduler = self->scheduler;
    bool is_timed = self->search->budget.seconds > 0;
    size_t batch = LESSER(pool_appetite(scheduler->pool), is_timed              ? TIMED_BATCH
                                                          : self->search->blind ? BATCH_MOST
                                                                                : 1);
    size_t fed = scheduler->pool->worker_count * batch + scheduler->device_count;
    if (self->search->blind)
        return self->count < 2 * fed + (is_timed ? 0 : LOOKAHEAD);
    return self->count < fed && (self->built < READY_PER_DEVICE * scheduler->device_count * batch ||
                                 !self->search->best);
}

/* Sets `eager` if it stopped only to let the workers be served. */
static bool propose(Pipeline *self, bool *eager, Error *error) {
    double start = process_clock();
    int proposals = 0;
    for (; self->answer != ANSWER_DONE && has_room(self) && proposals < PROPOSALS_AT_ONCE;
         proposals++) {
        Trial *trial = NULL;
        self->answer = search_ask(self->search, &trial, error);
        if (self->answer == ANSWER_ERROR || (trial && !admit(self, trial, error)))
            return false;
        if (!trial)
            break;
    }
    *eager = proposals == PROPOSALS_AT_ONCE || (self->count == 0 && self->answer != ANSWER_DONE);
    self->scheduler->profile.proposing += process_clock() - start;
    return true;
}

static void prioritise(Pipeline *self) {
    if (!self->search->blind || self->search->budget.seconds > 0 ||
        process_clock() < self->priorities_due)
        return;
    self->priorities_due = process_clock() + PRIORITIES_S;
    for (const Attempt *attempt = self->attempts; attempt; attempt = attempt->next)
        for (size_t i = 0; i < attempt->variant.build_count; i++) {
            Build *build = attempt->variant.builds[i];
            if (build->state == BUILD_WAITING && isfinite(build->priority))
                build->priority = cost_predict(&self->search->cost, &attempt->trial->config);
        }
}

/* A missing header is in no result's identity, so a stored failure would outlast it. */
static Result compile_error(const Pipeline *self, const Binary *failure) {
    return (Result){STATUS_COMPILE_ERROR, failure->log,
                    .timeout_s =
                        failure->blame == BLAME_TIME_LIMIT ? self->scheduler->pool->timeout : 0,
                    .transient = blame_is_transient(failure->blame)};
}

static bool stop_if_shared(Pipeline *self, const Variant *failed, Error *error) {
    const Scheduler *scheduler = self->scheduler;
    bool shared = false;
    return diagnosis_is_shared(scheduler->job, failed, self->study->place, scheduler->pool,
                               scheduler->target, &shared, error) &&
           (!shared || fail(error, ERROR_CHECK,
                            "no variant compiles, and all have the same compile_error:\n%s%s",
                            variant_failure(failed)->log,
                            diagnosis_advice(failed, scheduler->pool, scheduler->target)));
}

/* Takes an attempt as far as it can go now. It may be dropped. */
static bool advance(Pipeline *self, Attempt *attempt, Error *error) {
    Trial *trial = attempt->trial;
    if (!variant_is_built(&attempt->variant))
        return true;
    bool is_first = !self->diagnosed && !self->search->best;
    self->diagnosed = true;
    if (is_first && variant_failure(&attempt->variant) &&
        !stop_if_shared(self, &attempt->variant, error))
        return false;
    if (variant_failure(&attempt->variant))
        return finish(self, attempt, compile_error(self, variant_failure(&attempt->variant)),
                      error);
    if (!trial->behaviour.hex[0]) {
        trial->behaviour = variant_behaviour(&attempt->variant);
        self->built++;
    }
    Oracle *oracle = oracle_for(&self->study->oracle, &trial->config, error);
    if (!oracle || (oracle != &self->study->oracle && !oracle_advance(oracle, error)))
        return false;
    if (!oracle->ready)
        return true;
    attempt->behaviour = DIGEST(trial->behaviour.hex, oracle->conditions.hex);
    attempt->task.problem = &oracle->problem;
    const Trial *twin = digest_map_get(&self->twins, attempt->behaviour);
    if (twin && !twin->result.transient)
        return !twin->finished || settle(self, attempt, twin->result, error);
    digest_map_set(&self->twins, attempt->behaviour, trial);
    scheduler_submit(self->scheduler, &attempt->task);
    return attempt->submitted = true;
}

static bool watch_best(Pipeline *self, Error *error) {
    const Trial *best = self->search->best;
    const Scheduler *scheduler = self->scheduler;
    Drift *drift = &self->study->drift;
    Variant *sentinel = &self->sentinel.variant;
    if (!best || scheduler->job->objective != OBJECTIVE_TIME || scheduler->job->energy ||
        scheduler->job->reference_parameters.count || !drift_prefers(drift, best->result.time_ms))
        return true;
    variant_free(sentinel);
    drift_watch(drift, best->result.time_ms, best->epoch);
    self->sentinel.task = (Task){sentinel,
                                 {.exactly = drift->sentinel_ms > 1 ? 1 : SENTINEL_SAMPLES},
                                 &self->study->oracle.problem};
    return variant_plan(sentinel, scheduler->job, &best->config, self->study->place, error) &&
           variant_request(sentinel, scheduler->pool, scheduler->target, COMPILE_BATCHED, error);
}

static bool needs_sentinel(const Pipeline *self) {
    const Drift *drift = &self->study->drift;
    const Variant *sentinel = &self->sentinel.variant;
    bool at_end = self->answer == ANSWER_DONE && self->count == 0 && drift->measured > 1;
    return sentinel->build_count && !self->sentinel.submitted && (drift_is_due(drift) || at_end) &&
           variant_is_built(sentinel) && !variant_failure(sentinel) && self->study->oracle.ready;
}

static bool advance_all(Pipeline *self, Error *error) {
    Oracle *oracle = &self->study->oracle;
    if (self->count && !oracle_advance(oracle, error))
        return false;
    self->scheduler->problem = oracle->ready && !oracle->sibling ? &oracle->problem : NULL;
    if (needs_sentinel(self) && (self->sentinel.submitted = true))
        scheduler_submit_first(self->scheduler, &self->sentinel.task);
    for (Attempt *attempt = self->attempts, *next; attempt; attempt = next) {
        next = attempt->next;
        if (!attempt->submitted && !advance(self, attempt, error))
            return false;
    }
    return true;
}

static bool on_result(Pipeline *self, Attempt *attempt, Error *error) {
    Drift *drift = &self->study->drift;
    if (attempt != &self->sentinel) {
        drift->measured++;
        if (!self->study->options.shards && self->study->oracle.ready)
            gate_prepare(self->study->options.gate, &self->study->oracle);
        return settle(self, attempt, attempt->task.result, error) &&
               (self->sentinel.variant.build_count || watch_best(self, error));
    }
    attempt->submitted = false;
    drift->measured = 0;
    if (attempt->task.result.status == STATUS_OK)
        drift_observe(drift, attempt->task.result.time_ms);
    return watch_best(self, error);
}

static bool commit(Pipeline *self, Error *error) {
    Study *study = self->study;
    double start = process_clock();
    if (study->saved == study->measured + study->reused)
        return true;
    if (!store_commit(self->scheduler->store, error))
        return false;
    double took = process_clock() - start;
    self->scheduler->profile.storing += took;
    self->commit_due = start + fmin(took / STORE_SHARE, LONGEST_UNSAVED_S);
    study->saved = study->measured + study->reused;
    return true;
}

/* Once the time is up, only what is on a device can still matter, if anything has passed. */
static void enforce_deadline(Pipeline *self) {
    Search *search = self->search;
    search->elapsed = process_clock() - self->start;
    if (search->budget.seconds == 0 || search->elapsed < search->budget.seconds || !search->best)
        return;
    self->answer = search_stop(search, "the budget is spent");
    for (Attempt *attempt = self->attempts, *next; attempt; attempt = next) {
        next = attempt->next;
        if (!attempt->submitted || scheduler_withdraw(self->scheduler, &attempt->task))
            drop(self, attempt);
    }
    pool_cancel(self->scheduler->pool);
}

static bool is_over(const Pipeline *self) {
    return self->answer == ANSWER_DONE && self->count == 0 && !self->sentinel.submitted;
}

static bool turn(Pipeline *self, Error *error) {
    bool eager = false;
    enforce_deadline(self);
    size_t finished = self->study->measured;
    if (!propose(self, &eager, error) || !advance_all(self, error) ||
        (process_clock() >= self->commit_due && !commit(self, error)))
        return false;
    prioritise(self);
    self->scheduler->pool->expecting = eager && self->search->blind;
    self->study->options.observe(self->study);
    bool running = scheduler_step(
        self->scheduler, eager || is_over(self) || self->study->measured > finished ? 0 : 0.05,
        error);
    for (Task *task; running && (task = scheduler_take(self->scheduler));)
        running = on_result(self, (Attempt *)task, error);
    return running;
}

bool pipeline_run(Study *study, Error *error) {
    Scheduler *scheduler = study->scheduler;
    Pipeline self = {study, scheduler, &study->search, .start = process_clock()};
    bool running = true;
    scheduler->one_device = false;
    scheduler->rival_ms = scheduler->cutoff_ms = 0;
    do
        running = turn(&self, error);
    while (running && !(is_over(&self) && !needs_sentinel(&self)));
    Error unsaved;
    running = commit(&self, running ? error : &unsaved) && running;
    scheduler_clear(scheduler);
    while (self.attempts)
        drop(&self, self.attempts);
    variant_free(&self.sentinel.variant);
    digest_map_free(&self.twins);
    arena_free(&self.arena);
    pool_cancel(scheduler->pool);
    return running;
}
