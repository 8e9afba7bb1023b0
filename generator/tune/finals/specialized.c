#include "tune/finals/finals.h"
#include "tune/specializer.h"

/* Each exact variant is a binary of its own, so a long list of sizes gets them for its largest. */
enum { MOST_EXACT_SIZES = 16, MOST_ATTEMPTS = 3 };

static double volume_of(Size size) {
    double volume = 1;
    EACH(extent, size)
        volume *= (double)extent->value;
    return volume;
}

static bool is_among_largest(const Job *job, Size size) {
    size_t larger = 0;
    EACH(other, job->sizes)
        larger += volume_of(*other) > volume_of(size);
    return larger < MOST_EXACT_SIZES;
}

static bool has_failed(const CandidateSet *set, const Config *plain) {
    EACH(candidate, set->all) {
        Config own = config_plain((*candidate)->config);
        if (!candidate_stands(*candidate) && config_equal(&own, plain))
            return true;
    }
    return false;
}

/* Only what the search has tried is specialized, and only what computes the same as the winner. */
static Aim aim_of(const Finals *finals, const Candidate *winner, const LockEntry *previous,
                  const Oracle *oracle) {
    const Job *job = finals->set->tuner->job;
    Arena *arena = &finals->set->arena;
    bool is_large = is_among_largest(job, winner->home);
    Aim aim = {.exact = is_large, job_serves_more(job) || !is_large, !is_large};
    *LIST_ADD(arena, &aim.plain) = winner->config;
    EACH(trial, finals->trials) {
        const Config *config = &(*trial)->config;
        if (!config_equal(config, &winner->config) && oracle_judges(oracle, config) &&
            !has_failed(finals->set, config))
            *LIST_ADD(arena, &aim.plain) = *config;
    }
    for (const Ranked *ranked = previous ? &previous->winner : NULL; ranked && ranked->general;
         ranked = ranked->general)
        EACH(plain, aim.plain) {
            Config config;
            if (ranked_config(job, ranked, &config) &&
                config_equal(plain, (Config[]){config_plain(config)}))
                *LIST_ADD(arena, &aim.known) = config;
        }
    return aim;
}

/* If the gate stops another configuration than the winner's, the search is made again without it.
 */
bool specialized_add(Finals *finals, const LockEntry *previous, Selection *selection,
                     Error *error) {
    SizeTuner *size_tuner = finals->size_tuner;
    Candidate **winner = selection->ranking.items;
    const Oracle *oracle = oracle_for(&size_tuner->oracle, &(*winner)->config, error);
    Specialized found = {0};
    bool is_settled = false;
    for (int attempt = 0; oracle && !is_settled && attempt < MOST_ATTEMPTS; attempt++) {
        Candidates both = {0};
        if (!specializer_find(size_tuner, aim_of(finals, *winner, previous, oracle), finals->set,
                              &found, &selection->left_out, error))
            return false;
        if (found.exact)
            *LIST_ADD(&finals->set->arena, &both) = found.exact;
        if (found.wide)
            *LIST_ADD(&finals->set->arena, &both) = found.wide;
        if (!specializer_check(size_tuner->options.gate, both, finals->set, error))
            return false;
        is_settled = true;
        EACH(candidate, both)
            is_settled &= candidate_stands(*candidate) ||
                          settings_equal((*candidate)->ranked.config, (*winner)->ranked.config);
    }
    specializer_prefer(winner, found.wide);
    specializer_prefer(winner, found.exact);
    return oracle != NULL;
}
