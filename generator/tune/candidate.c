#include "tune/candidate.h"

Candidate *candidate_new(CandidateSet *set, const Config *config, Size home, double ms,
                         Error *error) {
    Tuner *tuner = set->tuner;
    Candidate *candidate = arena_new(&set->arena, 1, sizeof *candidate);
    *LIST_ADD(&set->arena, &set->all) = candidate;
    *candidate =
        (Candidate){*config, home,
                    .ranked = {config_settings(&set->arena, &tuner->job->parameters, config), ms}};
    if (specialization_is_any(config->special)) {
        candidate->ranked.specialized = specialization_kinds(config->special, &set->arena);
        candidate->ranked.specialization = specialization_text(config->special, &set->arena);
    }
    if (!variant_plan(&candidate->variant, tuner->job, config, tuner_place(tuner, home), error))
        return NULL;
    return variant_request_first(&candidate->variant, tuner->pool, error) ? candidate : NULL;
}

void candidate_set_free(CandidateSet *set) {
    EACH(candidate, set->all)
        variant_free(&(*candidate)->variant);
    arena_free(&set->arena);
    set->all = (Candidates){0};
}

void candidate_set_figures(Candidate *candidate, const Result *result) {
    Ranked *ranked = &candidate->ranked;
    ranked->time_ms = round_to_digits(result->time_ms, LOCKED_DIGITS);
    ranked->spread_ms = round_to_digits(result->spread_ms, LOCKED_DIGITS);
    ranked->samples = (int64_t)result->samples;
    ranked->energy_mj = round_to_digits(result->energy_mj, LOCKED_DIGITS);
    ranked->host_ms = round_to_digits(result->host_ms, 2);
    ranked->registers = result->registers;
    ranked->local_bytes = result->local_bytes;
    ranked->occupancy = round_to_digits(result->occupancy, LOCKED_DIGITS);
}

Candidate *candidates_find(Candidates candidates, const Config *config) {
    EACH(candidate, candidates)
        if (config && config_equal(&(*candidate)->config, config))
            return *candidate;
    return NULL;
}

bool candidates_have(Candidates candidates, const Candidate *candidate) {
    EACH(own, candidates)
        if (*own == candidate)
            return true;
    return false;
}

Candidates candidates_standing(Candidates candidates, Arena *arena) {
    Candidates standing = {0};
    EACH(candidate, candidates)
        if (candidate_stands(*candidate))
            *LIST_ADD(arena, &standing) = *candidate;
    return standing;
}
