/* Times the best of a search again, interleaved, and writes the outcome as a lock entry. */
#include "compile/fingerprint.h"
#include "runtime/samples.h"
#include "tune/recheck.h"
#include "tune/reserves.h"

#include <math.h>

#define TURN_MS 0.6 /* of kernel time, for one finalist in one round */
#define PATIENCE_S 1.5
#define SAME_TIME 0.10 /* a winner that stays keeps its recorded time, if that is so close */
enum { MOST_SAMPLES = 7, SPARE_DRAWS = 2 };

typedef struct {
    Study *study;
    const Job *job;
    Finalists *finalists;
    Race race;
    const LockEntry *locked; /* the entry to beat, if it is fresh */
    double rival_ms[RACE_MAX_ROUNDS];
    bool rival_failed;
} Finals;

static Task turn_of(const Finals *self, size_t position) {
    Finalist *finalist = &self->finalists->items[position];
    const Trial *trial = search_find(&self->study->search, &finalist->variant.config);
    double expected_ms = self->race.rounds          ? finalist->results[0].time_ms
                         : trial && trial->finished ? trial->result.time_ms
                                                    : TURN_MS;
    return (Task){&finalist->variant,
                  {.exactly = (size_t)fmin(TURN_MS / expected_ms, MOST_SAMPLES) | 1}};
}

/* The rival gets the anchor's arguments. It takes a turn in each round, and has no place. */
static bool enter_rival(const Finals *self, Sampling sampling, Task *task, Error *error) {
    Oracle *oracle = &self->study->oracle;
    bool is_ready = oracle_wait(oracle, error);
    *task = (Task){&oracle->anchor, sampling, .call = oracle->rival};
    return is_ready;
}

static void note_rival(Finals *self, const Result *result) {
    self->rival_ms[self->race.rounds] = result->time_ms;
    if ((self->rival_failed = result->status != STATUS_OK))
        error_warn("the rival is left out, because it failed (%s): %s", status_name(result->status),
                   result->message);
}

static void reject_racer(Finals *self, Finalist *finalist, Result failure) {
    failure.message = arena_format(&self->study->arena, "in the finals: %s", failure.message);
    finalists_reject(self->finalists, finalist, &failure);
}

static bool run_round(Finals *self, Error *error) {
    Race *race = &self->race;
    Oracle *oracle = &self->study->oracle;
    Task tasks[RACE_MAX_RACERS + 1];
    size_t positions[RACE_MAX_RACERS];
    size_t count = 0;
    for (size_t turn = 0; turn < race->count; turn++)
        if (racer_is_running(&race->racers[positions[count] = race_turn(race, turn)])) {
            tasks[count] = turn_of(self, positions[count]);
            count++;
        }
    bool has_rival = oracle->reference.rival && !self->rival_failed;
    if (has_rival && !enter_rival(self, tasks[0].sampling, &tasks[count], error))
        return false;
    if (!oracle_run(oracle, tasks, count + has_rival, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        Finalist *finalist = &self->finalists->items[positions[i]];
        Racer *racer = &race->racers[positions[i]];
        finalist->results[racer->rounds] = tasks[i].result;
        racer->scores[racer->rounds++] = tasks[i].result.score;
        racer->failed = tasks[i].result.status != STATUS_OK;
        if (racer->failed)
            reject_racer(self, finalist, tasks[i].result);
    }
    if (has_rival)
        note_rival(self, &tasks[count].result);
    self->study->options.observe(self->study);
    return true;
}

static bool run_race(Finals *self, const Config *incumbent, Error *error) {
    Race *race = &self->race;
    const Finalist *holder = finalists_find(self->finalists, incumbent);
    *race = (Race){.count = self->finalists->count,
                   .incumbent = holder ? &race->racers[holder - self->finalists->items] : NULL};
    double start = 0;
    do {
        if (!run_round(self, error))
            return false;
        start = race->rounds ? start : process_clock(); /* the first round includes loading */
    } while (race_end_round(race, process_clock() - start > PATIENCE_S));
    return true;
}

static bool rank(const Finals *self, size_t position, size_t winner, Ranked *ranked,
                 LockEntry *entry, Error *error) {
    const Job *job = self->job;
    Arena *arena = &self->study->arena;
    const Finalist *finalist = &self->finalists->items[position];
    const Racer *racer = &self->race.racers[position];
    double times[RACE_MAX_ROUNDS];
    double spreads[RACE_MAX_ROUNDS];
    double energies[RACE_MAX_ROUNDS];
    *ranked = ranked_of_result(finalist->results);
    ranked->samples = 0;
    for (size_t i = 0; i < racer->rounds; i++) {
        times[i] = finalist->results[i].time_ms;
        spreads[i] = finalist->results[i].spread_ms;
        energies[i] = finalist->results[i].energy_mj;
        ranked->samples += (int64_t)finalist->results[i].samples;
    }

    ranked->time_ms =
        round_to_digits(job->objective == OBJECTIVE_TIME ? race_score(&self->race, position, winner)
                                                         : gs_median(times, racer->rounds),
                        LOCKED_DIGITS);
    ranked->spread_ms = round_to_digits(
        fmax(gs_spread(times, racer->rounds), gs_median(spreads, racer->rounds)), LOCKED_DIGITS);
    ranked->energy_mj = round_to_digits(gs_median(energies, racer->rounds), LOCKED_DIGITS);
    if (job->objective == OBJECTIVE_FUNCTION)
        ranked->score = round_to_digits(gs_median(racer->scores, racer->rounds), LOCKED_DIGITS);
    return ranked_identify(ranked, job, &finalist->candidate, entry, arena, error);
}

static bool make_entry(const Finals *self, const size_t *order, size_t count, LockEntry *entry,
                       Error *error) {
    Study *study = self->study;
    const Variant *winner = &self->finalists->items[order[0]].variant;
    *entry = (LockEntry){self->job->name, *study->place.gpu, study->place.size,
                         self->job->objective, .compiler = study->scheduler->compiler};
    for (size_t i = 0; i < count; i++) {
        bool is_baseline =
            finalists_find(self->finalists, study->baseline) == &self->finalists->items[order[i]];
        Ranked ranked = {0};
        if ((i < FINALISTS_RANKED || is_baseline) &&
            !rank(self, order[i], order[0], &ranked, entry, error))
            return false;
        if (i < FINALISTS_RANKED)
            *(i ? LIST_ADD(&study->arena, &entry->runners_up) : &entry->winner) = ranked;
        if (is_baseline)
            entry->baseline = arena_copy(&study->arena, &ranked, sizeof ranked);
    }
    if (!self->rival_failed)
        entry->rival_ms =
            round_to_digits(gs_median(self->rival_ms, self->race.rounds), LOCKED_DIGITS);
    return self->job->ask->plan(self->job, &winner->config, study->place, PLAN_PROVEN, &(Plan){0},
                                &study->arena, error) &&
           reserves_add(self->finalists, &winner->config, entry, error) &&
           fingerprint_take(self->job, study->scheduler->pool->toolchain, &winner->config, entry,
                            &study->arena, error) &&
           gate_sign(study->options.gate, &winner->config, entry, &study->arena, error);
}

static bool tells_nothing_new(const LockEntry *entry, const LockEntry *locked) {
    return settings_equal(entry->winner.config, locked->winner.config) &&
           typed_equal(LIST_OF(&as_digest), &entry->winner.cubins, &locked->winner.cubins) &&
           typed_equal(&as_pairs, &entry->files, &locked->files) &&
           typed_equal(&as_inputs, &entry->inputs, &locked->inputs) &&
           text_equal(entry->compiler, locked->compiler) &&
           (entry->rival_ms > 0) == (locked->rival_ms > 0) &&
           entry->runners_up.count <= locked->runners_up.count &&
           entry->reserves.count == locked->reserves.count &&
           entry->winner.range.narrowed == locked->winner.range.narrowed &&
           typed_equal(&as_checks, &entry->checks, &locked->checks) &&
           fabs(entry->winner.time_ms / locked->winner.time_ms - 1) < SAME_TIME;
}

static bool names_rejected(const LockEntry *entry, Rejections rejections) {
    SCOPED_ARENA(arena);
    Ranking variants = entry_variants(entry, &arena);
    EACH(rejection, rejections)
        EACH(ranked, variants)
            if (settings_equal(ranked->config, rejection->config))
                return true;
    return false;
}

/* The next best take the places of those that fail. Once one of the search's own has passed, only
 * the runners-up are at stake, so only a few more draws are made. */
static bool replace_rejected(Finalists *finalists, Error *error) {
    for (size_t spare = SPARE_DRAWS; finalists_remove_rejected(finalists);) {
        if (finalists_drawn(finalists) && spare-- == 0)
            break;
        if (!finalists_draw(finalists, error) || !finalists_check(finalists, error))
            return false;
    }
    return true;
}

static bool any_rejected(const Finalists *finalists) {
    for (size_t i = 0; i < finalists->count; i++)
        if (finalists->items[i].rejected)
            return true;
    return false;
}

/* The gate follows the race, because it takes the device away from the tuned size. A rejected
 * finalist may have eliminated a sound one, so the race is then run again. */
static bool race_and_check(Finals *self, const Config *incumbent, Error *error) {
    Finalists *finalists = self->finalists;
    if (!finalists_draw(finalists, error) ||
        !finalists_invite(finalists, self->study->baseline, error) ||
        !finalists_invite(finalists, incumbent, error))
        return false;
    while (finalists->count) {
        if (!run_race(self, incumbent, error) || !finalists_check(finalists, error))
            return false;
        if (!any_rejected(finalists))
            return true;
        if (!replace_rejected(finalists, error))
            return false;
    }
    return true;
}

static bool decide(Finals *self, const LockEntry *previous, Error *error) {
    Study *study = self->study;
    Finalists *finalists = self->finalists;
    Config held;
    bool is_held = previous &&
                   config_from_settings(&self->job->parameters, previous->winner.config, &held) &&
                   space_contains(study->search.space, &held);
    if (finalists->ranked_count && !race_and_check(self, is_held ? &held : NULL, error))
        return false;
    size_t order[RACE_MAX_RACERS];
    size_t count = finalists->count ? race_ranking(&self->race, order) : 0;
    LockEntry *entry = arena_new(&study->arena, 1, sizeof *entry);
    if (count && !make_entry(self, order, count, entry, error))
        return false;
    bool stays = count && self->locked && tells_nothing_new(entry, self->locked) &&
                 !names_rejected(self->locked, study->run.rejections);
    study->entry = stays ? self->locked : count ? entry : NULL;
    return true;
}

static void apply_rejections(Study *study) {
    EACH(rejection, study->run.rejections) {
        Config config;
        bool known =
            config_from_settings(&study->scheduler->job->parameters, rejection->config, &config);
        Trial *trial = known ? (Trial *)search_find(&study->search, &config) : NULL;
        if (trial)
            result_set_failure(&trial->result, &study->search.arena, rejection->status, "%s",
                               rejection->message);
    }
}

/* Sets the entry to NULL unless it could ship as it is. */
static bool keep_if_sound(const Study *study, const LockEntry **entry, Error *error) {
    SCOPED_ARENA(arena);
    Scheduler *scheduler = study->scheduler;
    const char *change = NULL;
    bool are_same = false;
    if (*entry && !(fingerprint_check(scheduler->job, scheduler->pool->toolchain, *entry, &change,
                                      &arena, error) &&
                    (change || fingerprint_check_gate(scheduler->job, *entry, &change, error))))
        return false;
    if (*entry && !change && !recheck_binaries(scheduler, *entry, &are_same, error))
        return false;
    *entry = are_same && !gate_doubts(study->options.gate, *entry) ? *entry : NULL;
    return true;
}

/* The sanitizer may have been installed since. */
static bool lacks_races(const Job *job, const LockEntry *entry) {
    return pairs_get(entry->checks.skipped, "races") && !gpu_is_host(&entry->gpu) &&
           strings_find(job->checks_off, "races") < 0;
}

static bool hold(Finals *self, const LockEntry *previous, Digest field, Error *error) {
    Study *study = self->study;
    if (!study->has_held_finals)
        study->run.rejections = (Rejections){0};
    study->has_held_finals = true;
    study->run.reference_ms = scheduler_first_device(study->scheduler)->reference_ms;
    self->finalists = finalists_new(study);
    bool decided = finalists_seed(self->finalists, error) && decide(self, previous, error);
    finalists_free(self->finalists);
    study->run.field = field;
    study->run.entry = study->entry;
    return decided && store_set_run(study->scheduler->store, &study->run, error);
}

/* The same field of results gets the same verdict, so that a rerun changes nothing. */
bool finals_run(Study *study, const LockEntry *locked, Error *error) {
    Finals self = {study, study->scheduler->job, .locked = locked};
    const LockEntry *verdict = study->run.entry;
    Digest field = digest_of(&study->field, sizeof study->field);
    study->in_finals = true;
    if (!keep_if_sound(study, &self.locked, error) || !keep_if_sound(study, &verdict, error))
        return false;
    if (verdict && digest_equal(field, study->run.field) && !lacks_races(self.job, verdict) &&
        (verdict->rival_ms > 0 || !study->oracle.reference.rival) &&
        (!self.locked || typed_equal(&as_lock_entry, self.locked, verdict)))
        study->entry = verdict;
    else if (!hold(&self, locked, field, error))
        return false;
    apply_rejections(study);
    return true;
}
