#include "tune/recheck.h"

#include "model/identity.h"
#include "tune/ranked.h"

/* A runner-up may have left the space, or have been changed, without making its entry stale. */
static bool add_candidate(const Job *job, const LockEntry *entry, const Ranked *ranked,
                          Candidates *candidates, Arena *arena, Error *error) {
    Candidate candidate = {.home = entry_size_of(entry, ranked), .ms = ranked->time_ms};
    Plan record = {0};
    if (!config_from_settings(&job->parameters, ranked->config, &candidate.config))
        return true;
    if (!job->ask->plan(job, &candidate.config, entry_place(entry), PLAN_RECORDED, &record, arena,
                        error))
        return false;
    if (!candidates->count || digest_equal(identity_of_record(&record), ranked->plan))
        *LIST_ADD(arena, candidates) = candidate;
    return true;
}

/* NULL unless it passed, and serves more than one size if it did before. */
static const Candidate *passed_as(const Job *job, Candidates candidates, const Ranked *ranked) {
    Config config;
    if (!config_from_settings(&job->parameters, ranked->config, &config))
        return NULL;
    EACH(candidate, candidates)
        if (config_equal(&candidate->config, &config) && candidate->failure.status == STATUS_OK &&
            (!candidate->is_pinned || range_is_one_size(&ranked->range)))
            return candidate;
    return NULL;
}

static bool renew(const Job *job, Candidates candidates, Ranking before, Ranking *after,
                  LockEntry *entry, Arena *arena, Error *error) {
    *after = (Ranking){0};
    EACH(ranked, before) {
        const Candidate *passed = passed_as(job, candidates, ranked);
        if (!passed)
            continue;
        Ranked *renewed = LIST_ADD(arena, after);
        *renewed = *ranked;
        if (!ranked_identify(renewed, job, passed, entry, arena, error))
            return false;
    }
    return true;
}

bool recheck_entry(Gate *gate, const LockEntry *entry, const LockEntry **renewed, Arena *arena,
                   Error *error) {
    const Job *job = gate->scheduler->job;
    LockEntry *copy = arena_copy(arena, entry, sizeof *entry);
    Ranking variants = entry_variants(entry, arena);
    Ranking winner = {0};
    Candidates candidates = {0};
    schema_own(&as_lock_entry, copy, arena);
    *renewed = NULL;
    EACH(ranked, variants)
        if (!add_candidate(job, entry, ranked, &candidates, arena, error))
            return false;
    if (!gate_run(gate, candidates, arena, error) ||
        !renew(job, candidates, (Ranking){&copy->winner, 1}, &winner, copy, arena, error) ||
        !renew(job, candidates, copy->runners_up, &copy->runners_up, copy, arena, error) ||
        !renew(job, candidates, copy->reserves, &copy->reserves, copy, arena, error))
        return false;
    if (!winner.count || copy->reserves.count < entry->reserves.count)
        return true;
    copy->winner = winner.items[0];
    copy->compiler = gate->scheduler->compiler;
    *renewed = copy;
    return gate_sign(gate, &candidates.items[0].config, copy, arena, error);
}

bool recheck_binaries(Scheduler *scheduler, const LockEntry *entry, bool *are_same, Error *error) {
    SCOPED_ARENA(arena);
    Ranking variants = {0};
    *LIST_ADD(&arena, &variants) = entry->winner;
    EACH(reserve, entry->reserves)
        *LIST_ADD(&arena, &variants) = *reserve;
    *are_same = true;
    EACH(ranked, variants) {
        SCOPED(variant_free) Variant variant = {0};
        Config config;
        config_from_settings(&scheduler->job->parameters, ranked->config, &config);
        if (!variant_plan(&variant, scheduler->job, &config, entry_place(entry), error) ||
            !variant_request(&variant, scheduler->pool, scheduler->target, COMPILE_ALONE, error) ||
            !variant_wait(&variant, scheduler->pool, error))
            return false;
        *are_same &= variant_has_hashes(&variant, ranked->cubins);
    }
    return true;
}
