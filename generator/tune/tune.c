#include "tune/tune.h"

#include "tune/domain/domain_tuner.h"
#include "tune/finals/finals.h"
#include "tune/recheck.h"

#include <math.h>

#define SAME_TIME 0.10 /* a winner that stays keeps its recorded time, if that is so close */
enum { MOST_RESUMPTIONS = 8 };

/* The entry is NULL if nothing was selected. */
static bool take_selection(Tuned *self, const Selection *selection, Error *error) {
    SizeTuner *size_tuner = &self->size_tuner;
    self->entry = selection->ranking.count ? selection_to_entry(selection, size_tuner->options.gate,
                                                                &size_tuner->arena, error)
                                           : NULL;
    return self->entry || !selection->ranking.count;
}

static bool is_same_chain(const Ranked *left, const Ranked *right) {
    if (!left || !right)
        return left == right;
    return settings_equal(left->config, right->config) &&
           typed_equal(LIST_OF(&as_digest), &left->cubins, &right->cubins) &&
           digest_equal(left->plan, right->plan) && left->range.narrowed == right->range.narrowed &&
           typed_equal(&as_served_strides, &left->strides, &right->strides) &&
           is_same_chain(left->general, right->general);
}

static bool tells_nothing_new(const LockEntry *entry, const LockEntry *locked,
                              Rejections rejections) {
    SCOPED_ARENA(arena);
    Ranking variants = entry_variants(locked, &arena);
    EACH(rejection, rejections)
        EACH(ranked, variants)
            if (settings_equal(ranked->config, rejection->config))
                return false;
    return !entry->dispatch && is_same_chain(&entry->winner, &locked->winner) &&
           typed_equal(&as_pairs, &entry->files, &locked->files) &&
           typed_equal(&as_inputs, &entry->inputs, &locked->inputs) &&
           (entry->rival_ms > 0) == (locked->rival_ms > 0) &&
           entry->runners_up.count <= locked->runners_up.count &&
           entry->reserves.count == locked->reserves.count &&
           typed_equal(&as_pairs, &entry->left_out, &locked->left_out) &&
           typed_equal(&as_checks, &entry->checks, &locked->checks) &&
           fabs(entry->winner.time_ms / locked->winner.time_ms - 1) < SAME_TIME;
}

/* Sets the entry to NULL unless it could ship as it is. */
static bool keep_if_sound(Gate *gate, const LockEntry **entry, Error *error) {
    EntryState state = ENTRY_STALE;
    bool known = recheck_state(gate, *entry, false, &state, error);
    *entry = state == ENTRY_SOUND ? *entry : NULL;
    return known;
}

/* Selects from what has been measured, and keeps the outcome in the store. */
static bool decide(Tuned *self, const LockEntry *previous, Error *error) {
    SCOPED(selection_free) Selection selection = {0};
    SizeTuner *size_tuner = &self->size_tuner;
    const LockEntry *locked = previous;
    bool is_domain = size_tuner->tuner->job->domain.count > 0;
    if (!(is_domain ? domain_select(size_tuner, &selection, error)
                    : finals_select(size_tuner, previous, &selection, error)) ||
        !take_selection(self, &selection, error) ||
        !keep_if_sound(size_tuner->options.gate, &locked, error))
        return false;
    if (self->entry && locked && tells_nothing_new(self->entry, locked, size_tuner->run.rejections))
        self->entry = locked;
    size_tuner->run.field = digest_of(&size_tuner->field, sizeof size_tuner->field);
    size_tuner->run.entry = self->entry;
    if (size_tuner->oracle.problem.call && size_tuner->reference_ms > 0)
        size_tuner->run.reference_ms = size_tuner->reference_ms;
    return store_set_run(size_tuner->tuner->store, &size_tuner->run, error);
}

/* The sanitizer may have been installed since. */
static bool lacks_races(const Job *job, const LockEntry *entry) {
    return pairs_get(entry->checks.skipped, "races") && !gpu_is_host(&entry->gpu) &&
           strings_find(job->checks_off, "races") < 0;
}

/* The same results get the verdict that they had before, so that a rerun changes nothing. */
static bool recall_verdict(Tuned *self, const LockEntry *locked, Error *error) {
    const SizeTuner *size_tuner = &self->size_tuner;
    const LockEntry *verdict = size_tuner->run.entry;
    if (!digest_equal(digest_of(&size_tuner->field, sizeof size_tuner->field),
                      size_tuner->run.field))
        return true;
    if (!keep_if_sound(size_tuner->options.gate, &locked, error) ||
        !keep_if_sound(size_tuner->options.gate, &verdict, error))
        return false;
    if (verdict && !lacks_races(size_tuner->tuner->job, verdict) &&
        (verdict->rival_ms > 0 || !size_tuner->oracle.reference.rival) &&
        (!locked || typed_equal(&as_lock_entry, locked, verdict)))
        self->entry = verdict;
    return true;
}

/* A variant that is wrong here cannot be trusted near here, whichever size it was tuned at. */
static void note_faults(const SizeTuner *size_tuner) {
    for (size_t i = 0; i < size_tuner->search.count; i++) {
        const Trial *trial = size_tuner->search.trials[i];
        if (trial->finished && status_is_fault(trial->result.status))
            gate_note_fault(size_tuner->options.gate, &trial->config, size_tuner->place.size);
    }
}

static void apply_rejections(SizeTuner *size_tuner) {
    EACH(rejection, size_tuner->run.rejections) {
        Config config;
        bool known =
            config_from_settings(&size_tuner->tuner->job->parameters, rejection->config, &config);
        Trial *trial = known ? (Trial *)search_find(&size_tuner->search, &config) : NULL;
        if (trial)
            result_set_failure(&trial->result, &size_tuner->search.arena, rejection->status, "%s",
                               rejection->message);
    }
}

/* If the gate stops all that the search found, the search goes on with another budget. */
static bool hold_finals(Tuned *self, const LockEntry *locked, Error *error) {
    SizeTuner *size_tuner = &self->size_tuner;
    Search *search = &size_tuner->search;
    note_faults(size_tuner);
    if (!recall_verdict(self, locked, error))
        return false;
    if (!self->entry)
        size_tuner->run.rejections = (Rejections){0};
    for (size_t resumed = 0, tried = SIZE_MAX; tried != search->count; resumed++) {
        size_tuner->in_finals = true;
        if (!self->entry && !decide(self, locked, error))
            return false;
        apply_rejections(size_tuner);
        if (self->entry || !search->best || resumed == MOST_RESUMPTIONS)
            break;
        tried = search->count;
        search_resume(search, size_tuner->options.budget);
        size_tuner->in_finals = false;
        if (!pipeline_run(size_tuner, error))
            return false;
    }
    return true;
}

/* A domain makes searches of its own, at many sizes. */
static bool search_and_decide(Tuned *self, Size key, const TuningOptions *options,
                              const LockEntry *locked, Error *error) {
    Profile *profile = &options->gate->tuner->profile;
    double start = process_clock() - profile->searching;
    bool done = options->gate->tuner->job->domain.count
                    ? decide(self, NULL, error)
                    : size_tuner_search(&self->size_tuner, key, options, error) &&
                          (options->shards || hold_finals(self, locked, error));
    profile->finals += process_clock() - profile->searching - start;
    self->was_searched = true;
    return done;
}

/* A fresh entry that lacks only the gate is given that, and needs a search only if it fails. */
bool tune_key(Tuned *tuned, Size key, const TuningOptions *options, Reuse reuse, Error *error) {
    SCOPED(selection_free) Selection selection = {0};
    Tuner *tuner = options->gate->tuner;
    const LockEntry *locked =
        entries_find(options->lock, tuner->job->name, tuner->hardware->facts.name, key);
    EntryState state = ENTRY_STALE;
    *tuned = (Tuned){.size_tuner = {tuner, *options, tuner_place(tuner, key)}};
    if (!options->shards &&
        !recheck_state(options->gate, locked, reuse.allows_rebuild, &state, error))
        return false;
    tuned->entry = reuse.only_lacking && state == ENTRY_SOUND ? locked : NULL;
    if (state == ENTRY_UNCHECKED || (reuse.only_lacking && state == ENTRY_DOUBTED)) {
        if (!recheck_select(options->gate, locked, &selection, error) ||
            !take_selection(tuned, &selection, error))
            return false;
        tuned->was_rechecked = tuned->entry != NULL;
    }
    return tuned->entry || search_and_decide(tuned, key, options, locked, error);
}

void tuned_close(Tuned *tuned) {
    size_tuner_close(&tuned->size_tuner);
}
