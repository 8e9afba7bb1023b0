#include "tune/reserves.h"

enum { MOST_RESERVES = 4, MOST_TRIES = 8, MOST_CONSIDERED = 1000 };

/* Leaves the holes that it does not fill. A size that was merely too large to check is no hole,
 * since no other variant could be checked there either. */
static bool fill(const Study *study, const Config *config, const Range *range, Sizes *holes,
                 Arena *arena, Error *error) {
    const Job *job = study->scheduler->job;
    Sizes served = {0};
    Sizes left = {0};
    if (!job->ask->served(job, config, study->place, *holes, &served, arena, error))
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

/* The one that fills the most, and among those the quickest. NULL if none fills any. */
static bool find_widest(const Finalists *finalists, Sizes holes, const bool *tried,
                        const Seed **widest, Error *error) {
    size_t fewest = holes.count;
    *widest = NULL;
    for (size_t i = 0; fewest && i < finalists->ranked_count;
         i += 1 + finalists->ranked_count / MOST_CONSIDERED) {
        SCOPED_ARENA(arena);
        Sizes left = holes;
        if (!tried[i] && !fill(finalists->study, &finalists->ranked[i].trial->config, &(Range){0},
                               &left, &arena, error))
            return false;
        *widest = left.count < fewest ? &finalists->ranked[i] : *widest;
        fewest = LESSER(fewest, left.count);
    }
    return true;
}

/* It has run only in a batch so far, so it is timed once as it would ship. */
static bool try_reserve(Study *study, const Config *config, Sizes *holes, LockEntry *entry,
                        Error *error) {
    SCOPED(variant_free) Variant variant = {0};
    Task task = {&variant, {.exactly = 3}};
    size_t before = holes->count;
    if (!oracle_plan(&study->oracle, config, &variant, NULL, error) ||
        !oracle_run(&study->oracle, &task, 1, error))
        return false;
    if (task.result.status != STATUS_OK)
        return true;
    Candidate candidate = {*config, study->place.size, task.result.time_ms};
    if (!gate_run(study->options.gate, (Candidates){&candidate, 1}, &study->arena, error) ||
        (candidate.failure.status == STATUS_OK &&
         !fill(study, config, &candidate.range, holes, &study->arena, error)))
        return false;
    if (holes->count == before)
        return true;
    Ranked *ranked = LIST_ADD(&study->arena, &entry->reserves);
    *ranked = ranked_of_result(&task.result);
    return ranked_identify(ranked, study->scheduler->job, &candidate, entry, &study->arena, error);
}

bool reserves_add(Finalists *finalists, const Config *winner, LockEntry *entry, Error *error) {
    Study *study = finalists->study;
    const Job *job = study->scheduler->job;
    bool *tried = arena_new(&finalists->arena, finalists->ranked_count, sizeof *tried);
    Sizes holes = {0};
    if (job->accepts &&
        !(job->ask->probes(job, winner, study->place, &holes, &study->arena, error) &&
          fill(study, winner, &entry->winner.range, &holes, &study->arena, error)))
        return false;
    for (size_t i = 0; i < finalists->ranked_count; i++) {
        const Config *config = &finalists->ranked[i].trial->config;
        tried[i] = config_equal(config, winner) || finalists_were_rejected(finalists, config);
    }
    for (size_t tries = 0;
         holes.count && tries < MOST_TRIES && entry->reserves.count < MOST_RESERVES; tries++) {
        const Seed *seed = NULL;
        if (!find_widest(finalists, holes, tried, &seed, error))
            return false;
        if (!seed)
            break;
        tried[seed - finalists->ranked] = true;
        if (!try_reserve(study, &seed->trial->config, &holes, entry, error))
            return false;
    }
    return true;
}
