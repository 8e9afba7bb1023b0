#include "tune/selection.h"

#include "compile/fingerprint.h"
#include "compile/specialize/plan.h"

typedef struct {
    const Job *job;
    LockEntry entry;
    Arena *arena;
} Builder;

void selection_free(Selection *selection) {
    candidate_set_free(&selection->candidates);
}

/* The entry gains the files that only the compiler saw. */
static bool describe(Builder *self, const Candidate *candidate, PlanMode mode, Ranked *ranked,
                     Error *error) {
    Plan record = {0};
    *ranked = candidate->ranked;
    ranked->size = self->entry.dispatch ? candidate->home : (Size){0};
    Ranked *general = candidate->general ? arena_new(self->arena, 1, sizeof *general) : NULL;
    if (!specialize_plan(self->job, &candidate->config, entry_place_of(&self->entry, ranked),
                         general ? PLAN_RECORDED : mode, &record, self->arena, error) ||
        (general && !describe(self, candidate->general, mode, general, error)))
        return false;
    ranked->general = general;
    ranked->cubins = variant_hashes(&candidate->variant, self->arena);
    ranked->ptx = variant_ptx_hashes(&candidate->variant, self->arena);
    ranked->plan = identity_of_record(&record);
    variant_add_extras(&candidate->variant, &self->entry.files, self->arena);
    return true;
}

static bool describe_all(Builder *self, Candidates candidates, Ranking *ranking, Error *error) {
    EACH(candidate, candidates)
        if (!describe(self, *candidate, PLAN_RECORDED, LIST_ADD(self->arena, ranking), error))
            return false;
    return true;
}

const LockEntry *selection_to_entry(const Selection *selection, const Gate *gate, Arena *arena,
                                    Error *error) {
    SCOPED_ARENA(scratch);
    const Tuner *tuner = gate->tuner;
    const Candidate *winner = selection->ranking.items[0];
    const Candidate *plain = winner;
    while (plain->general)
        plain = plain->general;
    Candidates runners_up = {selection->ranking.items + 1, selection->ranking.count - 1};
    Builder self = {tuner->job,
                    {tuner->job->name, tuner->hardware->facts, plain->home, tuner->job->objective,
                     .baseline = selection->baseline, .dispatch = selection->dispatch,
                     selection->rival_ms, tuner->compiler, .checks.skipped = gate->skipped,
                     .left_out = selection->left_out},
                    &scratch};
    LockEntry *entry = &self.entry;
    pairs_merge(&entry->files, &scratch, tuner->python_files);
    if (!describe(&self, winner, PLAN_PROVEN, &entry->winner, error) ||
        !describe_all(&self, runners_up, &entry->runners_up, error) ||
        !describe_all(&self, selection->reserves, &entry->reserves, error) ||
        !fingerprint_take(tuner->job, tuner->pool->toolchain, &plain->config, entry, &scratch,
                          error))
        return NULL;
    schema_own(&as_lock_entry, entry, arena);
    return arena_copy(arena, entry, sizeof *entry);
}
