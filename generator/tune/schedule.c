/* The pipeline: trials go from the search to the compile pool, to a device, to the store. */
#include "tune/tuning.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define STORE_SHARE 0.02 /* of the time, at most, goes to commits */
#define LONGEST_UNSAVED_S 0.5
enum {
    LOOKAHEAD = 256,
    PROPOSALS_AT_ONCE = 24,
    READY_PER_DEVICE = 3,
    MAX_RETRIES = 2,
    SENTINEL_SAMPLES = 7
};

typedef struct {
    Trial *trial;
    Variant variant;
    Digest key;
    Digest behaviour; /* empty until it is built */
    const Device *device;
    int retries;
} Task;

typedef struct {
    Tuning *tuning;
    Tuner *tuner;
    Search *search;
    Task *tasks;
    size_t task_count;
    DigestMap twins; /* from a behaviour to the trial that measures it */
    Answer answer;   /* the search's latest */
    double start;
    double commit_due;
    Variant sentinel;
    const Device *sentinel_device; /* while it is being timed again */
} Schedule;

static bool is_reusable(const Schedule *self, const json_t *stored, const Result *result) {
    const Pool *pool = self->tuner->pool;
    double limit = result->status == STATUS_TIMEOUT ? self->tuner->options.timeout : pool->timeout;
    return (result->timeout_s == 0 || result->timeout_s >= limit * 0.9999) &&
           !toolchain_changed_file(pool->toolchain, json_object_get(stored, "extras"));
}

/* `record` is what the store keeps; NULL keeps nothing. */
static bool conclude(Schedule *self, const Task *task, Result *result, const json_t *record,
                     Error *error) {
    Tuning *tuning = self->tuning;
    SCOPED_JSON *config = config_to_json(&self->tuner->job->parameters, &task->trial->config);
    if (record)
        store_add(self->tuner->store, tuning->setup.series, config, task->key, record);
    if (!job_score(self->tuner->job, &task->trial->config, result, error))
        return false;
    tuning->field += digest_number(task->key.hex, sizeof task->key.hex) +
                     digest_number(&result->score, sizeof result->score);
    search_tell(self->search, task->trial, result);
    return true;
}

static void drop(Schedule *self, Task *task) {
    variant_free(&task->variant);
    memmove(task, task + 1, (size_t)(self->tasks + --self->task_count - task) * sizeof *task);
}

static bool finish(Schedule *self, Task *task, Result result, bool worth_keeping, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED_JSON *extras = json_object();
    result.at_s = process_clock() - self->start;
    result.score = result.compile_ms = 0;
    for (size_t i = 0; i < task->variant.build_count; i++)
        result.compile_ms += json_number_at(task->variant.builds[i]->entry, "compile_ms");
    SCOPED_JSON *record = result_to_json(&result);
    variant_add_extras(&task->variant, extras);
    if (json_object_size(extras))
        json_object_set(record, "extras", extras);
    task->trial->epoch = self->tuning->drift.epoch;
    self->tuning->measured++;
    result = result_from_json(record, &arena); /* rounded as a rerun will find it */
    bool concluded = conclude(self, task, &result, worth_keeping ? record : NULL, error);
    drop(self, task);
    return concluded;
}

static bool admit(Schedule *self, Trial *trial, Error *error) {
    SCOPED_ARENA(arena);
    self->tasks = memory_resize(self->tasks, self->task_count + 1, sizeof(Task));
    Task *task = &self->tasks[self->task_count++];
    *task = (Task){trial};
    if (!setup_plan(&self->tuning->setup, &trial->config, &task->variant, &task->key, error))
        return false;
    SCOPED_JSON *stored = store_find(self->tuner->store, task->key);
    Result result = result_from_json(stored, &arena);
    if (!stored || !is_reusable(self, stored, &result))
        return variant_request(&task->variant, self->tuner->pool, self->tuner->target, error);
    self->tuning->reused++;
    bool concluded = conclude(self, task, &result, stored, error);
    drop(self, task);
    return concluded;
}

/* A strategy that learns is asked as late as keeps the workers fed; one that does not is asked far
 * ahead, so that the longest compilations can start first. */
static bool has_room(const Schedule *self) {
    size_t workers = self->tuner->pool->seat_count + self->tuner->device_count;
    if (self->search->blind)
        return self->task_count <
               (self->search->budget.seconds > 0 ? 2 * workers : LOOKAHEAD + workers);
    size_t ready = 0;
    for (size_t i = 0; i < self->task_count; i++)
        ready += self->tasks[i].behaviour.hex[0] != '\0';
    return self->task_count < workers &&
           (ready < READY_PER_DEVICE * self->tuner->device_count || !self->search->best);
}

/* Sets `eager` if it stopped only to let the workers be served. */
static bool propose(Schedule *self, bool *eager, Error *error) {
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
    *eager =
        proposals == PROPOSALS_AT_ONCE || (self->task_count == 0 && self->answer != ANSWER_DONE);
    self->tuner->profile.proposing += process_clock() - start;
    return true;
}

static void prioritise(const Schedule *self, const Task *task) {
    bool longest_first = self->search->blind && self->search->budget.seconds == 0;
    for (size_t i = 0; longest_first && i < task->variant.build_count; i++)
        if (isfinite(task->variant.builds[i]->priority))
            task->variant.builds[i]->priority =
                cost_predict(&self->search->cost, &task->trial->config);
}

static bool fail_to_compile(Schedule *self, Task *task, const Build *failure, Error *error) {
    Result result = {STATUS_COMPILE_ERROR, json_text_at(failure->entry, "log"),
                     .timeout_s = failure->timed_out ? self->tuner->pool->timeout : 0};
    /* A missing header is in no result's identity, so a stored failure would outlast it. */
    bool may_pass_later = failure->transient || json_flag_at(failure->entry, "lacks_header");
    return finish(self, task, result, !may_pass_later, error);
}

static Device *idle_device(Schedule *self) {
    for (size_t i = 0; self->tuning->setup.problem && i < self->tuner->device_count; i++)
        if (device_ready(&self->tuner->devices[i], self->tuning->setup.problem))
            return &self->tuner->devices[i];
    return NULL;
}

static const Device *dispatch(Schedule *self, const Variant *variant, Sampling sampling) {
    Device *device = idle_device(self);
    SCOPED_JSON *request = device ? tuner_request(self->tuner, variant, sampling) : NULL;
    if (device)
        device_run(device, request);
    return device;
}

/* Takes a task as far as it can go now. It may be dropped. */
static bool advance(Schedule *self, Task *task, Error *error) {
    if (!variant_is_built(&task->variant)) {
        prioritise(self, task);
        return true;
    }
    if (variant_failure(&task->variant))
        return fail_to_compile(self, task, variant_failure(&task->variant), error);
    if (!task->behaviour.hex[0]) {
        task->behaviour = variant_behaviour(&task->variant);
        if (!digest_map_get(&self->twins, task->behaviour))
            digest_map_set(&self->twins, task->behaviour, task->trial);
    }
    const Trial *twin = digest_map_get(&self->twins, task->behaviour);
    if (twin->finished)
        return finish(self, task, twin->result, true, error);
    const Trial *best = text_equal(self->tuner->job->objective, "time") ? self->search->best : NULL;
    if (twin == task->trial && !task->device)
        task->device =
            dispatch(self, &task->variant, (Sampling){.rival_ms = best ? best->result.time_ms : 0});
    return true;
}

static bool watch_best(Schedule *self, Error *error) {
    const Trial *best = self->search->best;
    const Tuner *tuner = self->tuner;
    Drift *drift = &self->tuning->drift;
    if (!best || !text_equal(tuner->job->objective, "time") || tuner->job->energy ||
        !drift_prefers(drift, best->result.time_ms))
        return true;
    variant_free(&self->sentinel);
    drift_watch(drift, best->result.time_ms, best->epoch);
    return variant_plan(&self->sentinel, tuner->job, &best->config, self->tuning->setup.place,
                        error) &&
           variant_request(&self->sentinel, tuner->pool, tuner->target, error);
}

static bool needs_sentinel(const Schedule *self) {
    const Drift *drift = &self->tuning->drift;
    bool at_end = self->answer == ANSWER_DONE && self->task_count == 0 && drift->measured > 1;
    return self->sentinel.plan && !self->sentinel_device && (drift_is_due(drift) || at_end) &&
           variant_is_built(&self->sentinel) && !variant_failure(&self->sentinel);
}

static bool advance_all(Schedule *self, Error *error) {
    if (self->task_count && !setup_advance(&self->tuning->setup, error))
        return false;
    if (needs_sentinel(self))
        self->sentinel_device = dispatch(
            self, &self->sentinel,
            (Sampling){.exactly = self->tuning->drift.sentinel_ms > 1 ? 1 : SENTINEL_SAMPLES});
    for (size_t i = 0; i < self->task_count;) {
        size_t before = self->task_count;
        if (!advance(self, &self->tasks[i], error))
            return false;
        i += self->task_count == before;
    }
    if (self->task_count)
        idle_device(self); /* so that the data loads while the first variants compile */
    return true;
}

static bool on_outcome(Schedule *self, const Device *device, const json_t *reply, Error *error) {
    SCOPED_ARENA(arena);
    Drift *drift = &self->tuning->drift;
    Result result = result_from_json(reply, &arena);
    if (device == self->sentinel_device) {
        self->sentinel_device = NULL;
        drift->measured = 0;
        if (reply && result.status == STATUS_OK)
            drift_observe(drift, result.time_ms);
        return watch_best(self, error);
    }
    for (Task *task = self->tasks; task < self->tasks + self->task_count; task++) {
        if (task->device != device)
            continue;
        task->device = NULL;
        if (!reply && ++task->retries <= MAX_RETRIES)
            return true;
        if (!reply)
            result_set_failure(&result, &arena, STATUS_CRASH,
                               "its worker was killed each time; did it use up the memory?");
        drift->measured++;
        return finish(self, task, result, reply != NULL, error) &&
               (self->sentinel.plan || watch_best(self, error));
    }
    return true;
}

static bool collect(Schedule *self, Error *error) {
    for (Device *device = self->tuner->devices;
         device < self->tuner->devices + self->tuner->device_count; device++) {
        SCOPED_JSON *reply = NULL;
        Outcome outcome = tuner_collect(self->tuner, device, &reply, error);
        if (outcome == OUTCOME_ERROR ||
            (outcome != OUTCOME_NONE && !on_outcome(self, device, reply, error)))
            return false;
    }
    return pool_pump(self->tuner->pool, error);
}

static bool commit(Schedule *self, Error *error) {
    Tuning *tuning = self->tuning;
    double start = process_clock();
    if (tuning->saved == tuning->measured + tuning->reused)
        return true;
    if (!store_commit(self->tuner->store, error))
        return false;
    double took = process_clock() - start;
    self->tuner->profile.storing += took;
    self->commit_due = start + fmin(took / STORE_SHARE, LONGEST_UNSAVED_S);
    tuning->saved = tuning->measured + tuning->reused;
    return true;
}

/* Once the time is up, only what is on a device can still matter, if anything has passed. */
static void enforce_deadline(Schedule *self) {
    Search *search = self->search;
    search->elapsed = process_clock() - self->start;
    if (search->budget.seconds == 0 || search->elapsed < search->budget.seconds || !search->best)
        return;
    self->answer = search_stop(search, "the budget is spent");
    for (size_t i = self->task_count; i--;)
        if (!self->tasks[i].device)
            drop(self, &self->tasks[i]);
    pool_cancel(self->tuner->pool);
}

static bool is_over(const Schedule *self) {
    return self->answer == ANSWER_DONE && self->task_count == 0 && !self->sentinel_device;
}

static bool turn(Schedule *self, Error *error) {
    bool eager = false;
    enforce_deadline(self);
    size_t finished = self->tuning->measured;
    if (!process_check(error) || !advance_all(self, error) || !propose(self, &eager, error) ||
        !advance_all(self, error) || !pool_pump(self->tuner->pool, error) ||
        (process_clock() >= self->commit_due && !commit(self, error)))
        return false;
    self->tuning->options.observe(self->tuning);
    tuner_poll(self->tuner, eager || is_over(self) || self->tuning->measured > finished ? 0 : 0.05);
    return collect(self, error);
}

bool schedule_search(Tuning *tuning, Error *error) {
    Schedule self = {tuning, tuning->tuner, &tuning->search, .start = process_clock()};
    bool running = true;
    do
        running = turn(&self, error);
    while (running && !(is_over(&self) && !needs_sentinel(&self)));
    Error unsaved;
    running = commit(&self, running ? error : &unsaved) && running;
    while (self.task_count)
        drop(&self, &self.tasks[self.task_count - 1]);
    free(self.tasks);
    variant_free(&self.sentinel);
    digest_map_free(&self.twins);
    pool_cancel(tuning->tuner->pool);
    return running;
}
