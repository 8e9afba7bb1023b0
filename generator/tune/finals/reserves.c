#include "tune/finals/finals.h"

enum { MOST_RESERVES = 4, MOST_TRIES = 8, MOST_CONSIDERED = 1000 };

/* Leaves the holes that it does not fill. A size that was merely too large to check is no hole,
 * since no other variant could be checked there either. */
static bool fill(const SizeTuner *size_tuner, const Config *config, const Range *range,
                 Sizes *holes, Arena *arena, Error *error) {
    const Job *job = size_tuner->tuner->job;
    Sizes served = {0};
    Sizes left = {0};
    if (!job_served(job, config, size_tuner->place, *holes, &served, arena, error))
        return false;
    const Size *next = served.items;
    EACH(hole, *holes) {
        bool is_served = next && next < served.items + served.count && size_equal(*next, *hole);
        next += is_served;
        if (!is_served || (range->narrowed && !range_contains(range, *hole)))
            *LIST_ADD(arena, &left) = *hole;
    }
    *holes = left;
    return true;
}

/* The position of the trial that fills the most, and among those the quickest. It is past the last
 * if none fills any. */
static bool find_widest(const Finals *finals, Sizes holes, const bool *tried, size_t *widest,
                        Error *error) {
    Trials trials = finals->trials;
    size_t fewest = holes.count;
    *widest = trials.count;
    for (size_t i = 0; fewest && i < trials.count; i += 1 + trials.count / MOST_CONSIDERED) {
        SCOPED_ARENA(arena);
        Sizes left = holes;
        if (!tried[i] &&
            !fill(finals->size_tuner, &trials.items[i]->config, &(Range){0}, &left, &arena, error))
            return false;
        *widest = left.count < fewest ? i : *widest;
        fewest = LESSER(fewest, left.count);
    }
    return true;
}

/* It has run only in a batch so far, so it is timed once as it would ship. */
static bool try_reserve(SizeTuner *size_tuner, const Config *config, Sizes *holes,
                        Selection *selection, Error *error) {
    Arena *arena = &selection->candidates.arena;
    Candidate *candidate =
        candidate_new(&selection->candidates, config, size_tuner->place.size, 0, error);
    size_t before = holes->count;
    if (!candidate)
        return false;
    Task task = {&candidate->variant, {.exactly = 3}};
    if (!oracle_run(&size_tuner->oracle, &task, 1, error))
        return false;
    candidate_set_figures(candidate, &task.result);
    candidate->failure = task.result;
    if (!gate_run(size_tuner->options.gate, (Candidates){&candidate, 1}, arena, error) ||
        (candidate_stands(candidate) &&
         !fill(size_tuner, config, &candidate->ranked.range, holes, arena, error)))
        return false;
    if (holes->count < before)
        *LIST_ADD(arena, &selection->reserves) = candidate;
    return true;
}

bool reserves_add(Finals *finals, Selection *selection, Error *error) {
    SizeTuner *size_tuner = finals->size_tuner;
    const Job *job = size_tuner->tuner->job;
    const Candidate *winner = selection->ranking.items[0];
    Arena *arena = &finals->set->arena;
    bool *tried = arena_new(arena, finals->trials.count, sizeof *tried);
    Sizes holes = {0};
    if (job->accepts &&
        !(job_sizes(job, SIZES_OF_MANY_KINDS, &winner->config, size_tuner->place, &holes, arena,
                    error) &&
          fill(size_tuner, &winner->config, &winner->ranked.range, &holes, arena, error)))
        return false;
    EACH(trial, finals->trials)
        tried[POSITION(trial, finals->trials)] = config_equal(&(*trial)->config, &winner->config) ||
                                                 finals_have_rejected(finals, &(*trial)->config);
    for (size_t tries = 0;
         holes.count && tries < MOST_TRIES && selection->reserves.count < MOST_RESERVES; tries++) {
        size_t widest = 0;
        if (!find_widest(finals, holes, tried, &widest, error))
            return false;
        if (widest == finals->trials.count)
            break;
        tried[widest] = true;
        if (!try_reserve(size_tuner, &finals->trials.items[widest]->config, &holes, selection,
                         error))
            return false;
    }
    return true;
}
