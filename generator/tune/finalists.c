#include "tune/finalists.h"

#include "model/identity.h"

#include <math.h>
#include <stdlib.h>

#define WITHIN_REACH 0.08 /* of the best, in the search's own rough timing */
#define ROUND_MS 40.0     /* of kernel time, which limits how many slow variants are called up */
enum { MOST = 30, MOST_WITH_ENERGY = 4, SAMPLES_AGAIN = 7 };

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

static bool time_again(Finalists *finalists, Seed *seed, Error *error) {
    Study *study = finalists->study;
    SCOPED(variant_free) Variant variant = {0};
    Task task = {&variant, {.exactly = seed->trial->result.time_ms > 1 ? 1 : SAMPLES_AGAIN}};
    if (!exam_plan(&study->exam, &seed->trial->config, &variant, NULL, error) ||
        !exam_run(&study->exam, &study->exam.problem, &task, 1, error))
        return false;
    if (task.result.status == STATUS_OK)
        seed->score = task.result.score / drift_most(&study->drift, study->drift.epoch);
    return true;
}

bool finalists_seed(Finalists *finalists, Error *error) {
    const Search *search = &finalists->study->search;
    const Drift *drift = &finalists->study->drift;
    Seed *seeds = finalists->ranked = arena_new(&finalists->arena, search->count, sizeof *seeds);
    double surely_reached = INFINITY;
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
        if (in_doubt && seed->score <= surely_reached * (1 + WITHIN_REACH) &&
            !time_again(finalists, seed, error))
            return false;
    }
    qsort(seeds, finalists->ranked_count, sizeof *seeds, by_score);
    return true;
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
           variant_request(&finalist->variant, study->rig->pool, study->rig->target, error);
}

/* A variant that does exactly what an earlier one does would only take up a place. */
static void drop_last_if_twin(Finalists *finalists) {
    Finalist *last = &finalists->items[finalists->count - 1];
    if (!variant_is_built(&last->variant) || variant_failure(&last->variant))
        return;
    Runnable runnable = variant_runnable(&last->variant, &finalists->arena);
    last->behaviour = identity_of_behaviour(&runnable);
    for (const Finalist *earlier = finalists->items; earlier < last; earlier++)
        if (digest_equal(earlier->behaviour, last->behaviour)) {
            variant_free(&finalists->items[--finalists->count].variant);
            return;
        }
}

static bool enrol_best(Finalists *finalists, Error *error) {
    const Seed *best = &finalists->ranked[finalists->next];
    double reach = best->score + WITHIN_REACH * fabs(best->score);
    size_t most =
        (size_t)fmax(fmin(ROUND_MS / best->trial->result.time_ms, MOST), FINALISTS_RANKED);
    if (finalists->study->rig->job->energy)
        most = MOST_WITH_ENERGY;
    for (; finalists->next < finalists->ranked_count && finalists->count < most;
         finalists->next++) {
        const Seed *seed = &finalists->ranked[finalists->next];
        if (finalists->count >= FINALISTS_RANKED && seed->score > reach)
            break;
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
