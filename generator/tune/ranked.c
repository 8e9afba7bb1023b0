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

bool ranked_identify(Ranked *ranked, const Job *job, const Variant *variant,
                     const Candidate *vetted, Place place, Arena *arena, Error *error) {
    Plan record = {0};
    if (!job->ask->plan(job, &variant->config, place, PLAN_RECORDED, &record, arena, error))
        return false;
    ranked->config = config_settings(arena, &job->parameters, &variant->config);
    ranked->cubins = variant_hashes(variant, arena);
    ranked->plan = identity_of_record(&record);
    ranked->checked = job->accepts ? vetted->checked : (Size){0};
    ranked->limit = vetted->limit;
    return true;
}
