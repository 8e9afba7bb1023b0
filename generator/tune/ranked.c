#include "tune/ranked.h"

#include "model/identity.h"

Ranked ranked_of_result(const Result *result) {
    return (Ranked){.time_ms = round_to_digits(result->time_ms, LOCKED_DIGITS),
                    .spread_ms = round_to_digits(result->spread_ms, LOCKED_DIGITS),
                    .samples = (int64_t)result->samples,
                    .registers = result->registers,
                    .local_bytes = result->local_bytes,
                    .occupancy = round_to_digits(result->occupancy, LOCKED_DIGITS)};
}

bool ranked_identify(Ranked *ranked, const Job *job, const Candidate *passed, LockEntry *entry,
                     Arena *arena, Error *error) {
    Plan record = {0};
    if (!job->ask->plan(job, &passed->config, entry_place(entry), PLAN_RECORDED, &record, arena,
                        error))
        return false;
    ranked->config = config_settings(arena, &job->parameters, &passed->config);
    ranked->cubins = passed->cubins;
    ranked->ptx = passed->ptx;
    ranked->plan = identity_of_record(&record);
    ranked->range = passed->range;
    pairs_merge(&entry->files, arena, passed->extras);
    return true;
}
