#include "tune/finalists.h"

#include <math.h>
#include <stdlib.h>

#define WITHIN_REACH 0.08 /* of the best, in the search's own rough timing */
#define ROUND_MS 40.0     /* of kernel time, which limits how many slow variants are shortlisted */
enum { MOST_WITH_ENERGY = 4, SAMPLES_AGAIN = 5 };

Finalists *finalists_new(Study *study) {
    Finalists *finalists = memory_new(1, sizeof *finalists);
    finalists->study = study;
    return finalists;
}

static int by_score(const void *left, const void *right) {
    double a = ((const Seed *)left)->score;
    double b = ((const Seed *)right)->score;
    return (a > b) - (a < b);
}

typedef LIST(Seed *) Doubted;

/* Moves each score so far toward the new one. */
static bool time_again(Study *study, Doubted seeds, double weight, Error *error) {
    SCOPED_ARENA(arena);
    Variant *variants = arena_new(&arena, seeds.count, sizeof *variants);
    Task *tasks = arena_new(&arena, seeds.count, sizeof *tasks);
    bool timed = true;
    for (size_t i = 0; timed && i < seeds.count; i++) {
        const Trial *trial = seeds.items[i]->trial;
        tasks[i] = (Task){&variants[i], {.exactly = trial->result.time_ms > 1 ? 1 : SAMPLES_AGAIN}};
        timed = oracle_plan(&study->oracle, &trial->config, &variants[i], NULL, error) &&
                variant_request(&variants[i], study->scheduler->pool, study->scheduler->target,
                                COMPILE_BATCHED, error);
    }
    timed = timed && oracle_run(&study->oracle, tasks, seeds.count, error);
    for (size_t i = 0; i < seeds.count; i++) {
        if (timed && tasks[i].result.status == STATUS_OK)
            seeds.items[i]->score +=
                weight * (tasks[i].result.score / drift_most(&study->drift, study->drift.epoch) -
                          seeds.items[i]->score);
        variant_free(&variants[i]);
    }
    return timed;
}

/* Where more are within reach than the finals take, two quick rounds sort them first. These use the
 * binaries that the search made, so only those that go on need be compiled alone. */
static bool shortlist(Finalists *finalists, Error *error) {
    const Seed *best = finalists->ranked;
    Doubted forward = {0};
    Doubted backward = {0};
    for (Seed *seed = finalists->ranked;
         seed < best + finalists->ranked_count && forward.count < MOST_CONTENDERS; seed++)
        if (seed->score <= best->score + WITHIN_REACH * fabs(best->score) &&
            (double)forward.count * best->trial->result.time_ms < ROUND_MS)
            *LIST_ADD(&finalists->arena, &forward) = seed;
    if (forward.count <= FINALISTS_RANKED || finalists->study->scheduler->job->energy)
        return true;
    for (size_t i = forward.count; i--;)
        *LIST_ADD(&finalists->arena, &backward) = forward.items[i];
    if (!time_again(finalists->study, forward, 1, error) ||
        !time_again(finalists->study, backward, 0.5, error))
        return false;
    qsort(finalists->ranked, forward.count, sizeof *best, by_score);
    return true;
}

bool finalists_seed(Finalists *finalists, Error *error) {
    const Search *search = &finalists->study->search;
    const Drift *drift = &finalists->study->drift;
    Seed *seeds = finalists->ranked = arena_new(&finalists->arena, search->count, sizeof *seeds);
    double surely_reached = INFINITY;
    Doubted doubted = {0};
    for (size_t i = 0; i < search->count; i++) {
        const Trial *trial = search->trials[i];
        if (!trial->finished || trial->result.status != STATUS_OK)
            continue;
        seeds[finalists->ranked_count++] =
            (Seed){trial, trial->result.score / drift_most(drift, trial->epoch)};
        surely_reached =
            fmin(surely_reached, trial->result.score / drift_least(drift, trial->epoch));
    }
    for (Seed *seed = seeds; seed < seeds + finalists->ranked_count; seed++) {
        bool in_doubt =
            drift_least(drift, seed->trial->epoch) < drift_most(drift, seed->trial->epoch);
        if (in_doubt && seed->score <= surely_reached * (1 + WITHIN_REACH))
            *LIST_ADD(&finalists->arena, &doubted) = seed;
    }
    if (!time_again(finalists->study, doubted, 1, error))
        return false;
    qsort(seeds, finalists->ranked_count, sizeof *seeds, by_score);
    return shortlist(finalists, error);
}

static void finalist_free(Finalist *finalist) {
    variant_free(&finalist->variant);
    variant_free(&finalist->portable);
}

void finalists_free(Finalists *finalists) {
    while (finalists->count)
        finalist_free(&finalists->items[--finalists->count]);
    arena_free(&finalists->arena);
    free(finalists);
}

Finalist *finalists_find(Finalists *finalists, const Config *config) {
    for (size_t i = 0; config && i < finalists->count; i++)
        if (config_equal(&finalists->items[i].variant.config, config))
            return &finalists->items[i];
    return NULL;
}

void finalists_reject(Finalists *finalists, Finalist *finalist, const Result *result) {
    Study *study = finalists->study;
    *LIST_ADD(&study->arena, &study->run.rejections) =
        (Rejection){config_settings(&study->arena, &study->scheduler->job->parameters,
                                    &finalist->variant.config),
                    result->status, arena_text(&study->arena, result->message)};
    finalist->rejected = true;
}

bool finalists_were_rejected(const Finalists *finalists, const Config *config) {
    SCOPED_ARENA(arena);
    const Study *study = finalists->study;
    Settings settings = config_settings(&arena, &study->scheduler->job->parameters, config);
    EACH(rejection, study->run.rejections)
        if (settings_equal(rejection->config, settings))
            return true;
    return false;
}

bool finalists_remove_rejected(Finalists *finalists) {
    size_t before = finalists->count;
    finalists->count = 0;
    for (Finalist *finalist = finalists->items; finalist < finalists->items + before; finalist++)
        if (finalist->rejected)
            finalist_free(finalist);
        else
            finalists->items[finalists->count++] = *finalist;
    return finalists->count < before;
}

size_t finalists_drawn(const Finalists *finalists) {
    size_t drawn = 0;
    for (size_t i = 0; i < finalists->count; i++)
        drawn += !finalists->items[i].is_invited;
    return drawn;
}

static bool enrol(Finalists *finalists, const Config *config, bool is_invited, Error *error) {
    Study *study = finalists->study;
    Scheduler *scheduler = study->scheduler;
    const Trial *trial = search_find(&study->search, config);
    Finalist *finalist = &finalists->items[finalists->count++];
    *finalist =
        (Finalist){.candidate = {*config, study->place.size, trial ? trial->result.time_ms : 0},
                   .is_invited = is_invited};
    if (!oracle_plan(&study->oracle, config, &finalist->variant, NULL, error) ||
        !variant_request(&finalist->variant, scheduler->pool, scheduler->target, COMPILE_ALONE,
                         error))
        return false;
    variant_hurry(&finalist->variant);
    return variant_request_ptx(&finalist->portable, &finalist->variant, scheduler->pool,
                               scheduler->target, error);
}

bool finalists_invite(Finalists *finalists, const Config *config, Error *error) {
    const Trial *trial = config ? search_find(&finalists->study->search, config) : NULL;
    return !config || finalists_find(finalists, config) ||
           (trial && trial->finished && trial->result.status != STATUS_OK) ||
           enrol(finalists, config, true, error);
}

static bool has_twin(const Finalists *finalists, const Trial *trial) {
    for (size_t i = 0; trial->behaviour.hex[0] && i < finalists->count; i++) {
        const Trial *other =
            search_find(&finalists->study->search, &finalists->items[i].variant.config);
        if (other && digest_equal(other->behaviour, trial->behaviour))
            return true;
    }
    return false;
}

/* A variant that does exactly what an earlier one does would only take up a place. A trial
 * whose result was reused has no behaviour until it is built. */
static void drop_last_if_twin(Finalists *finalists) {
    Finalist *last = &finalists->items[finalists->count - 1];
    if (!variant_is_built(&last->variant) || variant_failure(&last->variant))
        return;
    last->behaviour = variant_behaviour(&last->variant);
    for (const Finalist *earlier = finalists->items; earlier < last; earlier++)
        if (digest_equal(earlier->behaviour, last->behaviour)) {
            finalist_free(&finalists->items[--finalists->count]);
            return;
        }
}

bool finalists_draw(Finalists *finalists, Error *error) {
    size_t most = finalists->study->scheduler->job->energy ? MOST_WITH_ENERGY : FINALISTS_RANKED;
    if (!finalists_drawn(finalists) && finalists->next == finalists->ranked_count)
        finalists->next = 0; /* a twin of one that failed may differ at the size where it did */
    while (finalists->next < finalists->ranked_count && finalists_drawn(finalists) < most) {
        const Trial *trial = finalists->ranked[finalists->next++].trial;
        Finalist *invited = finalists_find(finalists, &trial->config);
        if (invited)
            invited->is_invited = false;
        if (invited || has_twin(finalists, trial) ||
            finalists_were_rejected(finalists, &trial->config))
            continue;
        if (!enrol(finalists, &trial->config, false, error))
            return false;
        drop_last_if_twin(finalists);
    }
    return true;
}

bool finalists_check(Finalists *finalists, Error *error) {
    Study *study = finalists->study;
    Candidates candidates = {0};
    for (Finalist *finalist = finalists->items; finalist < finalists->items + finalists->count;
         finalist++)
        if (!finalist->rejected && !finalist->has_passed)
            *LIST_ADD(&finalists->arena, &candidates) = finalist->candidate;
    if (!gate_run(study->options.gate, candidates, &study->arena, error))
        return false;
    EACH(candidate, candidates) {
        Finalist *finalist = finalists_find(finalists, &candidate->config);
        finalist->candidate = *candidate;
        finalist->has_passed = candidate->failure.status == STATUS_OK;
        if (!finalist->has_passed)
            finalists_reject(finalists, finalist, &candidate->failure);
    }
    return true;
}
