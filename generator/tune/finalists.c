#include "tune/finalists.h"

#include <math.h>
#include <stdlib.h>

#define WITHIN_REACH 0.08 /* of the best, in the search's own rough timing */
#define ROUND_MS 40.0     /* of kernel time, which limits how many slow variants run in the heats */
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
        timed = exam_plan(&study->exam, &trial->config, &variants[i], NULL, error) &&
                variant_request(&variants[i], study->rig->pool, study->rig->target, COMPILE_BATCHED,
                                error);
    }
    timed = timed && exam_run(&study->exam, INPUTS_USUAL, tasks, seeds.count, error);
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
static bool run_heats(Finalists *finalists, Error *error) {
    const Seed *best = finalists->ranked;
    Doubted forward = {0};
    Doubted backward = {0};
    for (Seed *seed = finalists->ranked;
         seed < best + finalists->ranked_count && forward.count < MOST_CONTENDERS; seed++)
        if (seed->score <= best->score + WITHIN_REACH * fabs(best->score) &&
            (double)forward.count * best->trial->result.time_ms < ROUND_MS)
            *LIST_ADD(&finalists->arena, &forward) = seed;
    if (forward.count <= FINALISTS_RANKED || finalists->study->rig->job->energy)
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
    return run_heats(finalists, error);
}

static void clear(Finalists *finalists) {
    while (finalists->count)
        variant_free(&finalists->items[--finalists->count].variant);
}

void finalists_free(Finalists *finalists) {
    clear(finalists);
    arena_free(&finalists->arena);
    free(finalists);
}

Finalist *finalists_find(Finalists *finalists, const Config *config) {
    for (size_t i = 0; config && i < finalists->count; i++)
        if (config_equal(&finalists->items[i].variant.config, config))
            return &finalists->items[i];
    return NULL;
}

void finalists_reject(Finalists *finalists, Finalist *finalist, const Result *result,
                      const char *where) {
    Study *study = finalists->study;
    *LIST_ADD(&study->arena, &study->run.rejections) = (Rejection){
        config_settings(&study->arena, &study->rig->job->parameters, &finalist->variant.config),
        result->status, arena_format(&study->arena, "%s: %s", where, result->message)};
    finalist->rejected = true;
}

static bool enrol(Finalists *finalists, const Config *config, Error *error) {
    Study *study = finalists->study;
    const Trial *trial = config ? search_find(&study->search, config) : NULL;
    if (!config || finalists_find(finalists, config) ||
        (trial && trial->finished && trial->result.status != STATUS_OK))
        return true;
    Finalist *finalist = &finalists->items[finalists->count++];
    *finalist = (Finalist){0};
    return exam_plan(&study->exam, config, &finalist->variant, NULL, error) &&
           variant_request(&finalist->variant, study->rig->pool, study->rig->target, COMPILE_ALONE,
                           error);
}

static bool has_twin(const Finalists *finalists, const Trial *trial) {
    for (size_t i = 0; trial->behaviour.hex[0] && i < finalists->count; i++) {
        const Trial *other =
            search_find(&finalists->study->search, &finalists->items[i].variant.config);
        if (digest_equal(other->behaviour, trial->behaviour))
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
            variant_free(&finalists->items[--finalists->count].variant);
            return;
        }
}

static bool enrol_best(Finalists *finalists, Error *error) {
    size_t most = finalists->study->rig->job->energy ? MOST_WITH_ENERGY : FINALISTS_RANKED;
    for (; finalists->next < finalists->ranked_count && finalists->count < most;
         finalists->next++) {
        const Seed *seed = &finalists->ranked[finalists->next];

        if (has_twin(finalists, seed->trial))
            continue;
        if (!enrol(finalists, &seed->trial->config, error))
            return false;
        drop_last_if_twin(finalists);
    }
    return true;
}

bool finalists_draw(Finalists *finalists, const Config *invited[2], Error *error) {
    clear(finalists);
    return enrol_best(finalists, error) && enrol(finalists, invited[0], error) &&
           enrol(finalists, invited[1], error);
}

bool finalists_vet(Finalists *finalists, Error *error) {
    Study *study = finalists->study;
    Candidates candidates = {0};
    double slowest_ms = 0;
    for (Finalist *finalist = finalists->items; finalist < finalists->items + finalists->count;
         finalist++)
        if (!finalist->rejected) {
            LIST_ADD(&finalists->arena, &candidates)->config = finalist->variant.config;
            slowest_ms = fmax(slowest_ms, finalist->results[0].time_ms);
        }
    if (candidates.count &&
        !vetting_run(&study->exam, candidates,
                     vetting_yardstick(&study->exam, slowest_ms * (double)candidates.count),
                     &study->arena, error))
        return false;
    EACH(candidate, candidates) {
        Finalist *finalist = finalists_find(finalists, &candidate->config);
        finalist->vetted = *candidate;
        if (candidate->failure.status != STATUS_OK)
            finalists_reject(finalists, finalist, &candidate->failure, candidate->where);
    }
    return true;
}
