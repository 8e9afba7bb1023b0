#include "tune/finals/finals.h"

#include <math.h>

#define WITHIN_REACH 0.08 /* of the best, in the search's own rough timing */
#define ROUND_MS 40.0     /* of kernel time, which limits how many slow variants are shortlisted */
enum { SAMPLES_AGAIN = 5 };

size_t shortlist_places(double best_ms) {
    return (size_t)fmax(fmin(ceil(ROUND_MS / best_ms), SHORTLIST_MOST), FINALISTS_MOST);
}

/* Moves each one's rank so far toward its new score. */
static bool time_again(SizeTuner *size_tuner, Trials trials, double weight, Error *error) {
    SCOPED_ARENA(arena);
    Task *tasks = arena_new(&arena, trials.count, sizeof *tasks);
    Configs configs = {0};
    double slowdown = drift_most(&size_tuner->drift, size_tuner->drift.epoch);
    for (size_t i = 0; i < trials.count; i++) {
        *LIST_ADD(&arena, &configs) = trials.items[i]->config;
        tasks[i].sampling.exactly = trials.items[i]->result.time_ms > 1 ? 1 : SAMPLES_AGAIN;
    }
    if (!oracle_run_configs(&size_tuner->oracle, configs, tasks, error))
        return false;
    for (size_t i = 0; i < trials.count; i++)
        if (tasks[i].result.status == STATUS_OK)
            trials.items[i]->rank_by +=
                weight * (tasks[i].result.score / slowdown - trials.items[i]->rank_by);
    return true;
}

/* Where more are within reach than the finals take, two quick rounds sort them first. These use the
 * binaries that the search made, so only those that go on need be compiled alone. */
static bool sort_the_best(SizeTuner *size_tuner, Trials trials, Arena *arena, Error *error) {
    Trials forward = {trials.items};
    Trials backward = {0};
    EACH(trial, trials) {
        const Trial *best = trials.items[0];
        forward.count += forward.count < shortlist_places(best->result.time_ms) &&
                         (*trial)->rank_by <= best->rank_by + WITHIN_REACH * fabs(best->rank_by);
    }
    if (forward.count <= FINALISTS_MOST || size_tuner->tuner->job->energy)
        return true;
    for (size_t i = forward.count; i--;)
        *LIST_ADD(arena, &backward) = forward.items[i];
    if (!time_again(size_tuner, forward, 1, error) || !time_again(size_tuner, backward, 0.5, error))
        return false;
    trials_sort(forward);
    return true;
}

/* A time is in doubt if it was taken while the device's speed was changing. */
bool shortlist_trials(SizeTuner *size_tuner, Trials *trials, Arena *arena, Error *error) {
    const Drift *drift = &size_tuner->drift;
    double surely_reached = INFINITY;
    Trials doubted = {0};
    *trials = search_ranking(&size_tuner->search, arena);
    EACH(trial, *trials) {
        (*trial)->rank_by = (*trial)->result.score / drift_most(drift, (*trial)->epoch);
        surely_reached =
            fmin(surely_reached, (*trial)->result.score / drift_least(drift, (*trial)->epoch));
    }
    EACH(trial, *trials)
        if (drift_least(drift, (*trial)->epoch) < drift_most(drift, (*trial)->epoch) &&
            (*trial)->rank_by <= surely_reached * (1 + WITHIN_REACH))
            *LIST_ADD(arena, &doubted) = *trial;
    if (!time_again(size_tuner, doubted, 1, error))
        return false;
    trials_sort(*trials);
    return sort_the_best(size_tuner, *trials, arena, error);
}
