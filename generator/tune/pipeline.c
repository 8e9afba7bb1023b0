/* The pipeline of a search: trials go to the compile pool, to a device, and to the store. */
#include "compile/diagnosis.h"
#include "tune/finals/finals.h"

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
typedef struct PendingTrial {
    Task task; /* first, so that a task leads back here */
    Trial *trial;
    Variant variant;
    Digest key;
    Digest behaviour; /* under its oracle's conditions */
    bool submitted;
    bool failed_in_batch;
    struct PendingTrial *next;
} PendingTrial;

typedef struct {
    SizeTuner *size_tuner;
    Tuner *tuner;
    Search *search;
    PendingTrial *first;
    size_t count;
    size_t built;    /* of them */
    DigestMap twins; /* from a behaviour to the trial that measures it */
    Answer answer;   /* the search's latest */
    double start;
    double commit_due;
    double priorities_due;
    double quickest[SHORTLIST_MOST]; /* times, in order; 0 after the last */
    Sampling sampling;               /* with the marks that those give */
    bool diagnosed; /* a first variant has compiled, or its failure has been looked into */
    PendingTrial sentinel;
    Arena arena;
} Pipeline;

static bool is_reusable(const Pipeline *self, const Stored *stored) {
    const Result *result = &stored->result;
    const Pool *pool = self->tuner->pool;
    double limit =
        result->status == STATUS_TIMEOUT ? self->tuner->options.limits.launch : pool->timeout;
    return stored->checks == CHECKS_REVISION &&
           (result->timeout_s == 0 || result->timeout_s >= limit * 0.9999) &&
           !toolchain_changed_file(pool->toolchain, stored->extras);
}

static void drop(Pipeline *self, PendingTrial *pending) {
    PendingTrial **link = &self->first;
    while (*link != pending)
        link = &(*link)->next;
    *link = pending->next;
    self->count--;
    self->built -= pending->trial->behaviour.hex[0] != '\0';
    variant_free(&pending->variant);
    free(pending);
}

/* The marks follow the device's drift, or after a slowdown every variant would look a loser. */
static void note_time(Pipeline *self, double ms) {
    double slowdown = drift_most(&self->size_tuner->drift, self->size_tuner->drift.epoch);
    ms /= drift_least(&self->size_tuner->drift, self->size_tuner->drift.epoch);
    for (double *slot = self->quickest; ms > 0 && slot < self->quickest + SHORTLIST_MOST; slot++)
        if (*slot == 0 || ms < *slot) {
            double displaced = *slot;
            *slot = ms;
            ms = displaced;
        }
    Sampling marks = {self->quickest[0] * slowdown,
                      self->quickest[shortlist_places(self->quickest[0]) - 1] * slowdown};
    bool has_moved =
        marks.best_ms != self->sampling.best_ms || marks.cutoff_ms != self->sampling.cutoff_ms;
    self->sampling = marks;
    for (PendingTrial *pending = self->first; has_moved && pending; pending = pending->next)
        pending->task.sampling = marks;
}

static bool conclude(Pipeline *self, PendingTrial *pending, const Stored *stored, Error *error) {
    SizeTuner *size_tuner = self->size_tuner;
    const Job *job = self->tuner->job;
    Trial *trial = pending->trial;
    Result result = stored->result;
    if (!result.transient)
        store_add(self->tuner->store, size_tuner->oracle.series,
                  config_settings(&pending->variant.arena, &job->parameters, &trial->config),
                  pending->key, stored);
    if (!job_score(job, &trial->config, size_tuner->place.size, &result, error))
        return false;
    size_tuner->field += digest_number(pending->key.hex, sizeof pending->key.hex) +
                         digest_number(&result.score, sizeof result.score);
    search_tell(self->search, trial, &result);
    if (job->objective == OBJECTIVE_TIME && !size_tuner->options.only_hints)
        note_time(self, result.time_ms);
    drop(self, pending);
    return true;
}

/* The result is rounded as a rerun will find it. */
static bool finish(Pipeline *self, PendingTrial *pending, Result result, Error *error) {
    Stored stored = {result, .checks = CHECKS_REVISION};
    stored.result.at_s = process_clock() - self->start;
    stored.result.score = stored.result.compile_ms = 0;
    EACH(build, pending->variant.builds)
        stored.result.compile_ms += (*build)->binary.compile_ms;
    result_round(&stored.result);
    variant_add_extras(&pending->variant, &stored.extras, &pending->variant.arena);
    pairs_merge(&stored.extras, &pending->variant.arena, self->tuner->python_files);
    pending->trial->epoch = self->size_tuner->drift.epoch;
    self->size_tuner->measured++;
    return conclude(self, pending, &stored, error);
}

/* A batch can change what a source means, as when a name that it declares hides an overload. So a
 * variant that fails in one is compiled alone, and runs again unless that gives the same code. */
static bool settle(Pipeline *self, PendingTrial *pending, Result result, Error *error) {
    Trial *trial = pending->trial;
    bool is_doubted = status_is_fault(result.status) || result.status == STATUS_TIMEOUT;
    if (pending->failed_in_batch && result.status == STATUS_OK)
        self->tuner->pool->most = 1;
    if (!is_doubted || result.transient || !variant_is_batched(&pending->variant))
        return finish(self, pending, result, error);
    if (pending->submitted) {
        Trial *stand_in = arena_copy(&self->arena, &(Trial){.finished = true, .result = result},
                                     sizeof *stand_in);
        schema_own(&as_result, &stand_in->result, &self->arena);
        digest_map_set(&self->twins, pending->behaviour, stand_in);
    }
    pending->failed_in_batch = true;
    pending->submitted = false;
    trial->behaviour = (Digest){0};
    self->built--;
    return variant_request(&pending->variant, self->tuner->pool, COMPILE_ALONE, error);
}

static bool admit(Pipeline *self, Trial *trial, Error *error) {
    const Stored *stored = NULL;
    PendingTrial **last = &self->first;
    while (*last)
        last = &(*last)->next;
    PendingTrial *pending = *last = memory_new(1, sizeof *pending);
    *pending = (PendingTrial){{&pending->variant, self->sampling}, trial};
    self->count++;
    if (!oracle_plan(&self->size_tuner->oracle, &trial->config, &pending->variant, &pending->key,
                     error) ||
        !store_find(self->tuner->store, pending->key, &stored, &pending->variant.arena, error))
        return false;
    if (!stored || !is_reusable(self, stored))
        return variant_request(&pending->variant, self->tuner->pool, COMPILE_BATCHED, error);
    self->size_tuner->reused++;
    return conclude(self, pending, stored, error);
}

/* A strategy that does not learn is asked far ahead, so that batches are full and the longest
 * compilations start first. One that learns is asked as late as keeps the workers fed, and for a
 * few more only where time is the budget. */
static bool has_room(const Pipeline *self) {
    const Tuner *tuner = self->tuner;
    bool is_timed = self->search->budget.seconds > 0;
    size_t batch = LESSER(pool_appetite(tuner->pool), is_timed              ? TIMED_BATCH
                                                      : self->search->blind ? BATCH_MOST
                                                                            : 1);
    size_t fed = tuner->pool->worker_count * batch + tuner->scheduler.device_count;
    if (self->search->blind)
        return self->count < 2 * fed + (is_timed ? 0 : LOOKAHEAD);
    return self->count < fed &&
           (self->built < READY_PER_DEVICE * tuner->scheduler.device_count * batch ||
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
    self->tuner->profile.proposing += process_clock() - start;
    return true;
}

static void prioritise(Pipeline *self) {
    if (!self->search->blind || self->search->budget.seconds > 0 ||
        process_clock() < self->priorities_due)
        return;
    self->priorities_due = process_clock() + PRIORITIES_S;
    for (const PendingTrial *pending = self->first; pending; pending = pending->next)
        EACH(build, pending->variant.builds)
            if ((*build)->state == BUILD_WAITING && isfinite((*build)->priority))
                (*build)->priority = cost_predict(&self->search->cost, &pending->trial->config);
}

/* A missing header is in no result's identity, so a stored failure would outlast it. */
static Result compile_error(const Pipeline *self, const Binary *failure) {
    return (Result){STATUS_COMPILE_ERROR, failure->log,
                    .timeout_s =
                        failure->blame == BLAME_TIME_LIMIT ? self->tuner->pool->timeout : 0,
                    .transient = blame_is_transient(failure->blame)};
}

static bool stop_if_shared(Pipeline *self, const Variant *failed, Error *error) {
    const Tuner *tuner = self->tuner;
    bool shared = false;
    return diagnosis_is_shared(tuner->job, failed, self->size_tuner->place, tuner->pool, &shared,
                               error) &&
           (!shared || fail(error, ERROR_CHECK,
                            "no variant compiles, and all have the same compile_error:\n%s%s",
                            variant_failure(failed)->log, diagnosis_advice(failed, tuner->pool)));
}

/* Takes a trial as far as it can go now. It may be dropped. */
static bool advance(Pipeline *self, PendingTrial *pending, Error *error) {
    Trial *trial = pending->trial;
    if (!variant_is_built(&pending->variant))
        return true;
    bool is_first = !self->diagnosed && !self->search->best;
    self->diagnosed = true;
    if (is_first && variant_failure(&pending->variant) &&
        !stop_if_shared(self, &pending->variant, error))
        return false;
    if (variant_failure(&pending->variant))
        return finish(self, pending, compile_error(self, variant_failure(&pending->variant)),
                      error);
    if (!trial->behaviour.hex[0]) {
        trial->behaviour = variant_behaviour(&pending->variant);
        self->built++;
    }
    Oracle *oracle = oracle_for(&self->size_tuner->oracle, &trial->config, error);
    if (!oracle || (oracle != &self->size_tuner->oracle && !oracle_advance(oracle, error)))
        return false;
    if (!oracle->ready)
        return true;
    pending->behaviour = DIGEST(trial->behaviour.hex, oracle->conditions.hex);
    pending->task.problem = &oracle->problem;
    const Trial *twin = digest_map_get(&self->twins, pending->behaviour);
    if (twin && !twin->result.transient)
        return !twin->finished || settle(self, pending, twin->result, error);
    digest_map_set(&self->twins, pending->behaviour, trial);
    scheduler_submit(&self->tuner->scheduler, &pending->task);
    pending->submitted = true;
    return true;
}

static bool watch_best(Pipeline *self, Error *error) {
    const Trial *best = self->search->best;
    const Tuner *tuner = self->tuner;
    Drift *drift = &self->size_tuner->drift;
    Variant *sentinel = &self->sentinel.variant;
    if (!best || tuner->job->objective != OBJECTIVE_TIME || tuner->job->energy ||
        tuner->job->reference_parameters.count || !drift_prefers(drift, best->result.time_ms))
        return true;
    variant_free(sentinel);
    drift_watch(drift, best->result.time_ms, best->epoch);
    self->sentinel.task = (Task){sentinel,
                                 {.exactly = drift->sentinel_ms > 1 ? 1 : SENTINEL_SAMPLES},
                                 &self->size_tuner->oracle.problem};
    return variant_plan(sentinel, tuner->job, &best->config, self->size_tuner->place, error) &&
           variant_request(sentinel, tuner->pool, COMPILE_BATCHED, error);
}

static bool needs_sentinel(const Pipeline *self) {
    const Drift *drift = &self->size_tuner->drift;
    const Variant *sentinel = &self->sentinel.variant;
    bool at_end = self->answer == ANSWER_DONE && self->count == 0 && drift->measured > 1;
    return sentinel->builds.count && !self->sentinel.submitted && (drift_is_due(drift) || at_end) &&
           variant_is_built(sentinel) && !variant_failure(sentinel) &&
           self->size_tuner->oracle.ready;
}

static bool advance_all(Pipeline *self, Error *error) {
    Oracle *oracle = &self->size_tuner->oracle;
    if (self->count && !oracle_advance(oracle, error))
        return false;
    if (oracle->ready && !oracle->sibling)
        scheduler_preload(&self->tuner->scheduler, &oracle->problem);
    if (needs_sentinel(self)) {
        scheduler_submit_first(&self->tuner->scheduler, &self->sentinel.task);
        self->sentinel.submitted = true;
    }
    for (PendingTrial *pending = self->first, *next; pending; pending = next) {
        next = pending->next;
        if (!pending->submitted && !advance(self, pending, error))
            return false;
    }
    return true;
}

static bool on_result(Pipeline *self, PendingTrial *pending, Error *error) {
    Drift *drift = &self->size_tuner->drift;
    if (pending != &self->sentinel) {
        drift->measured++;
        self->size_tuner->reference_ms = pending->task.reference_ms;
        if (!self->size_tuner->options.shards && self->size_tuner->oracle.ready)
            gate_prepare(self->size_tuner->options.gate, &self->size_tuner->oracle);
        return settle(self, pending, pending->task.result, error) &&
               (self->sentinel.variant.builds.count || watch_best(self, error));
    }
    pending->submitted = false;
    drift->measured = 0;
    if (pending->task.result.status == STATUS_OK)
        drift_observe(drift, pending->task.result.time_ms);
    return watch_best(self, error);
}

static bool commit(Pipeline *self, Error *error) {
    SizeTuner *size_tuner = self->size_tuner;
    double start = process_clock();
    if (size_tuner->saved == size_tuner->measured + size_tuner->reused)
        return true;
    if (!store_commit(self->tuner->store, error))
        return false;
    double took = process_clock() - start;
    self->tuner->profile.storing += took;
    self->commit_due = start + fmin(took / STORE_SHARE, LONGEST_UNSAVED_S);
    size_tuner->saved = size_tuner->measured + size_tuner->reused;
    return true;
}

/* Once the time is up, only what is on a device can still matter, if anything has passed. */
static void enforce_deadline(Pipeline *self) {
    Search *search = self->search;
    search->elapsed = process_clock() - self->start;
    if (search->budget.seconds == 0 || search->elapsed < search->budget.seconds || !search->best)
        return;
    self->answer = search_stop(search, "the budget is spent");
    for (PendingTrial *pending = self->first, *next; pending; pending = next) {
        next = pending->next;
        if (!pending->submitted || scheduler_withdraw(&self->tuner->scheduler, &pending->task))
            drop(self, pending);
    }
    pool_cancel(self->tuner->pool);
}

static bool is_over(const Pipeline *self) {
    return self->answer == ANSWER_DONE && self->count == 0 && !self->sentinel.submitted;
}

static bool turn(Pipeline *self, Error *error) {
    bool eager = false;
    enforce_deadline(self);
    size_t finished = self->size_tuner->measured;
    if (!propose(self, &eager, error) || !advance_all(self, error) ||
        (process_clock() >= self->commit_due && !commit(self, error)))
        return false;
    prioritise(self);
    self->tuner->pool->expecting = eager && self->search->blind;
    self->size_tuner->options.observe(self->size_tuner);
    bool running = tuner_step(
        self->tuner, eager || is_over(self) || self->size_tuner->measured > finished ? 0 : 0.05,
        error);
    for (Task *task; running && (task = scheduler_take(&self->tuner->scheduler));)
        running = on_result(self, (PendingTrial *)task, error);
    return running;
}

bool pipeline_run(SizeTuner *size_tuner, Error *error) {
    Tuner *tuner = size_tuner->tuner;
    Pipeline self = {size_tuner, tuner, &size_tuner->search, .start = process_clock()};
    bool running = true;
    do
        running = turn(&self, error);
    while (running && !(is_over(&self) && !needs_sentinel(&self)));
    Error unsaved;
    running = commit(&self, running ? error : &unsaved) && running;
    scheduler_clear(&tuner->scheduler);
    while (self.first)
        drop(&self, self.first);
    variant_free(&self.sentinel.variant);
    digest_map_free(&self.twins);
    arena_free(&self.arena);
    pool_cancel(tuner->pool);
    return running;
}
