#include "tune/recheck.h"

#include "compile/fingerprint.h"
#include "compile/specialize/plan.h"
#include "tune/specializer.h"

static bool compiles_as_locked(Tuner *tuner, const LockEntry *entry, const Ranked *ranked,
                               bool *is_same, Error *error) {
    SCOPED(variant_free) Variant variant = {0};
    Config config;
    ranked_config(tuner->job, ranked, &config);
    if (!variant_plan(&variant, tuner->job, &config,
                      tuner_place(tuner, entry_size_of(entry, ranked)), error) ||
        !variant_build(&variant, tuner->pool, error))
        return false;
    *is_same &= variant_has_hashes(&variant, ranked->cubins);
    return true;
}

bool recheck_state(Gate *gate, const LockEntry *entry, bool allows_rebuild, EntryState *state,
                   Error *error) {
    SCOPED_ARENA(arena);
    Tuner *tuner = gate->tuner;
    const char *change = NULL;
    bool is_same = true;
    *state = ENTRY_STALE;
    if (!entry || !(allows_rebuild || text_equal(entry->compiler, tuner->compiler)))
        return true;
    if (!fingerprint_check(tuner->job, tuner->pool->toolchain, entry, &change, &arena, error))
        return false;
    if (change)
        return true;
    if (!fingerprint_check_gate(tuner->job, entry, &change, error))
        return false;
    Ranking needed = change || allows_rebuild ? (Ranking){0} : entry_needed_variants(entry, &arena);
    EACH(ranked, needed)
        if (!compiles_as_locked(tuner, entry, ranked, &is_same, error))
            return false;
    *state = change                                 ? ENTRY_UNCHECKED
             : !is_same || gate_doubts(gate, entry) ? ENTRY_DOUBTED
                                                    : ENTRY_SOUND;
    return true;
}

/* A runner-up may have left the space, or have been changed, without making its entry stale. */
static bool add_candidate(const LockEntry *entry, const Ranked *ranked, CandidateSet *set,
                          Candidates *list, Error *error) {
    const Job *job = set->tuner->job;
    Plan record = {0};
    Config config;
    if (!ranked_config(job, ranked, &config))
        return true;
    if (!specialize_plan(job, &config, entry_place_of(entry, ranked), PLAN_RECORDED, &record,
                         &set->arena, error))
        return false;
    if (ranked != ranked_plain(&entry->winner) &&
        !digest_equal(identity_of_record(&record), ranked->plan))
        return true;
    Candidate *candidate = candidate_new(set, &config, entry_size_of(entry, ranked), 0, error);
    if (!candidate)
        return false;
    candidate->ranked = *ranked;
    *LIST_ADD(&set->arena, list) = candidate;
    return true;
}

/* One that served more than one size fails if it can no longer. */
static bool check_all(Gate *gate, CandidateSet *set, Error *error) {
    bool *was_pinned = arena_new(&set->arena, set->all.count, sizeof *was_pinned);
    EACH(candidate, set->all)
        was_pinned[POSITION(candidate, set->all)] = range_is_one_size(&(*candidate)->ranked.range);
    if (!gate_run(gate, set->all, &set->arena, error))
        return false;
    EACH(candidate, set->all)
        if ((*candidate)->is_pinned && !was_pinned[POSITION(candidate, set->all)])
            (*candidate)->failure.status = STATUS_WRONG;
    return true;
}

/* Adds the specialized variants of a chain, the most general first. */
static bool add_specialized(const LockEntry *entry, const Ranked *ranked, CandidateSet *set,
                            Candidates *list, Error *error) {
    return !ranked->general || (add_specialized(entry, ranked->general, set, list, error) &&
                                add_candidate(entry, ranked, set, list, error));
}

/* One that fails is left out, since its general variant serves the same calls. */
static bool restore_chain(Gate *gate, const LockEntry *entry, const Ranked *ranked,
                          CandidateSet *set, Candidate **chain, Error *error) {
    Candidates specialized = {0};
    if (!add_specialized(entry, ranked, set, &specialized, error) ||
        !specializer_check(gate, specialized, set, error))
        return false;
    EACH(candidate, specialized)
        specializer_prefer(chain, *candidate);
    return true;
}

bool recheck_select(Gate *gate, const LockEntry *entry, Selection *selection, Error *error) {
    CandidateSet *set = &selection->candidates;
    *selection = (Selection){{gate->tuner},
                             .baseline = entry->baseline,
                             entry->dispatch,
                             entry->rival_ms,
                             entry->left_out};
    bool added =
        add_candidate(entry, ranked_plain(&entry->winner), set, &selection->ranking, error);
    EACH(ranked, entry->runners_up)
        added = added && add_candidate(entry, ranked, set, &selection->ranking, error);
    EACH(ranked, entry->reserves)
        added =
            added && add_candidate(entry, ranked_plain(ranked), set, &selection->reserves, error);
    if (!added || !check_all(gate, set, error))
        return false;
    bool is_whole =
        candidate_stands(selection->ranking.items[0]) &&
        candidates_standing(selection->reserves, &set->arena).count == entry->reserves.count;
    selection->ranking =
        is_whole ? candidates_standing(selection->ranking, &set->arena) : (Candidates){0};
    EACH(reserve, entry->reserves)
        if (is_whole &&
            !restore_chain(gate, entry, reserve, set,
                           &selection->reserves.items[POSITION(reserve, entry->reserves)], error))
            return false;
    return !is_whole ||
           restore_chain(gate, entry, &entry->winner, set, selection->ranking.items, error);
}
