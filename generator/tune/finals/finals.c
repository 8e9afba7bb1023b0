#include "tune/finals/finals.h"

enum { MOST_WITH_ENERGY = 4, SPARE_DRAWS = 2 };

static size_t count_drawn(const Finals *self) {
    size_t drawn = 0;
    EACH(finalist, self->finalists)
        drawn += !(*finalist)->is_invited;
    return drawn;
}

bool finals_have_rejected(const Finals *finals, const Config *config) {
    SCOPED_ARENA(arena);
    const SizeTuner *size_tuner = finals->size_tuner;
    Settings settings = config_settings(&arena, &size_tuner->tuner->job->parameters, config);
    EACH(rejection, size_tuner->run.rejections)
        if (settings_equal(rejection->config, settings))
            return true;
    return false;
}

/* A trial whose result was reused has no behaviour until it is built. */
static Digest behaviour_of(const Finals *self, const Candidate *candidate) {
    const Trial *trial = search_find(&self->size_tuner->search, &candidate->config);
    if (trial && trial->behaviour.hex[0])
        return trial->behaviour;
    return variant_is_built(&candidate->variant) && !variant_failure(&candidate->variant)
               ? variant_behaviour(&candidate->variant)
               : (Digest){0};
}

/* A variant that does exactly what a finalist does would only take up a place. */
static bool has_twin(const Finals *self, Digest behaviour) {
    EACH(finalist, self->finalists)
        if (behaviour.hex[0] && digest_equal(behaviour_of(self, *finalist), behaviour))
            return true;
    return false;
}

static bool enrol(Finals *self, const Config *config, bool is_invited, Error *error) {
    const Trial *trial = search_find(&self->size_tuner->search, config);
    Candidate *candidate = candidate_new(self->set, config, self->size_tuner->place.size,
                                         trial ? trial->result.time_ms : 0, error);
    if (!candidate)
        return false;
    candidate->is_invited = is_invited;
    if (is_invited || !has_twin(self, behaviour_of(self, candidate)))
        *LIST_ADD(&self->set->arena, &self->finalists) = candidate;
    return true;
}

/* Adds one that takes no place from the others, unless it is NULL or is known to fail. */
static bool invite(Finals *self, const Config *config, Error *error) {
    const Trial *trial = config ? search_find(&self->size_tuner->search, config) : NULL;
    return !config || candidates_find(self->finalists, config) ||
           (trial && trial->finished && trial->result.status != STATUS_OK) ||
           enrol(self, config, true, error);
}

/* Fills the empty places with the next best trials. */
static bool draw(Finals *self, Error *error) {
    size_t most = self->size_tuner->tuner->job->energy ? MOST_WITH_ENERGY : FINALISTS_MOST;
    if (!count_drawn(self) && self->next == self->trials.count)
        self->next = 0; /* a twin of one that failed may differ at the size where it did */
    while (self->next < self->trials.count && count_drawn(self) < most) {
        const Trial *trial = self->trials.items[self->next++];
        Candidate *invited = candidates_find(self->finalists, &trial->config);
        if (invited)
            invited->is_invited = false;
        else if (!has_twin(self, trial->behaviour) && !finals_have_rejected(self, &trial->config) &&
                 !enrol(self, &trial->config, false, error))
            return false;
    }
    return true;
}

/* Puts the finalists through the gate, and removes those that have failed there or before. */
static bool check(Finals *self, bool *any_failed, Error *error) {
    SizeTuner *size_tuner = self->size_tuner;
    Arena *arena = &size_tuner->arena;
    size_t before = self->finalists.count;
    if (!gate_run(size_tuner->options.gate, self->finalists, arena, error))
        return false;
    EACH(finalist, self->finalists)
        if (!candidate_stands(*finalist))
            *LIST_ADD(arena, &size_tuner->run.rejections) = (Rejection){
                config_settings(arena, &size_tuner->tuner->job->parameters, &(*finalist)->config),
                (*finalist)->failure.status, arena_text(arena, (*finalist)->failure.message)};
    self->finalists = candidates_standing(self->finalists, &self->set->arena);
    *any_failed = self->finalists.count < before;
    return true;
}

/* The next best take the places of those that failed. Once one of the search's own has passed, only
 * the runners-up are at stake, so only a few more draws are made. */
static bool refill(Finals *self, Error *error) {
    bool any_failed = true;
    for (size_t spare = SPARE_DRAWS; any_failed && (spare || !count_drawn(self));) {
        spare -= count_drawn(self) > 0;
        if (!draw(self, error) || !check(self, &any_failed, error))
            return false;
    }
    return true;
}

/* The gate follows the rounds, because it takes the device away from the tuned size. A rejected
 * finalist may have eliminated a sound one, so the rounds are then run again. */
static bool time_and_check(Finals *self, const Config *incumbent, double *rival_ms, Error *error) {
    if (!draw(self, error) || !invite(self, self->size_tuner->baseline, error) ||
        !invite(self, incumbent, error))
        return false;
    for (bool any_failed = true; any_failed && self->finalists.count;)
        if (!rounds_run(self->size_tuner, self->finalists, incumbent, rival_ms, error) ||
            !check(self, &any_failed, error) || (any_failed && !refill(self, error)))
            return false;
    return true;
}

bool finals_select(SizeTuner *size_tuner, const LockEntry *previous, Selection *selection,
                   Error *error) {
    Finals self = {size_tuner, &selection->candidates};
    Config held;
    bool is_held = previous &&
                   ranked_config(size_tuner->tuner->job, ranked_plain(&previous->winner), &held) &&
                   space_contains(size_tuner->search.space, &held);
    *selection = (Selection){{size_tuner->tuner}};
    if (!shortlist_trials(size_tuner, &self.trials, &self.set->arena, error) ||
        (self.trials.count &&
         !time_and_check(&self, is_held ? &held : NULL, &selection->rival_ms, error)))
        return false;
    const Candidate *baseline = candidates_find(self.finalists, size_tuner->baseline);
    selection->baseline = baseline ? &baseline->ranked : NULL;
    selection->ranking =
        (Candidates){self.finalists.items, LESSER(self.finalists.count, FINALISTS_MOST)};
    return !self.finalists.count || (reserves_add(&self, selection, error) &&
                                     (!size_tuner->tuner->job->specialize.count ||
                                      specialized_add(&self, previous, selection, error)));
}
