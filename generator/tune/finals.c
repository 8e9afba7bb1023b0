/* Times the best of a search again, interleaved, and writes the outcome as a lock entry. */
#include "runtime/samples.h"
#include "tune/finalists.h"
#include "tune/fingerprint.h"

#include <math.h>

#define TURN_MS 0.6 /* of kernel time, for one finalist in one round */
#define PATIENCE_S 1.5
#define SAME_TIME 0.10 /* a winner that stays keeps its recorded time, if that is so close */
enum { MOST_SAMPLES = 7 };

typedef struct {
    Tuning *tuning;
    Finalists *finalists;
    Race race;
    const json_t *locked; /* the entry to beat, if it is fresh */
} Finals;

static bool take_turn(Finals *self, size_t position, Error *error) {
    Finalist *finalist = &self->finalists->items[position];
    Racer *racer = &self->race.racers[position];
    const Trial *trial = search_find(&self->tuning->search, &finalist->variant.config);
    double expected_ms = racer->rounds              ? finalist->results[0].time_ms
                         : trial && trial->finished ? trial->result.time_ms
                                                    : TURN_MS;
    Result *result = &finalist->results[racer->rounds];
    if (!setup_measure(&self->tuning->setup, &finalist->variant,
                       (size_t)fmin(TURN_MS / expected_ms, MOST_SAMPLES) | 1, result,
                       &self->finalists->arena, error))
        return false;
    racer->scores[racer->rounds++] = result->score;
    racer->failed = result->status != STATUS_OK;
    if (racer->failed)
        finalists_reject(self->finalists, finalist, result, "in the finals");
    self->tuning->options.observe(self->tuning);
    return true;
}

static bool run_race(Finals *self, const Config *incumbent, Error *error) {
    Race *race = &self->race;
    const Finalist *holder = finalists_find(self->finalists, incumbent);
    *race = (Race){.count = self->finalists->count,
                   .incumbent = holder ? &race->racers[holder - self->finalists->items] : NULL};
    for (size_t i = 0; i < race->count; i++)
        race->racers[i].failed = self->finalists->items[i].rejected;
    double start = 0;
    do {
        for (size_t turn = 0; turn < race->count; turn++)
            if (racer_is_running(&race->racers[race_turn(race, turn)]) &&
                !take_turn(self, race_turn(race, turn), error))
                return false;
        start = race->rounds ? start : process_clock(); /* the first round includes loading */
    } while (race_end_round(race, process_clock() - start > PATIENCE_S));
    return true;
}

static json_t *rounded(double value) {
    double scale = value == 0 ? 1 : pow(10, 3 - floor(log10(fabs(value))));
    return json_measured(round(value * scale) / scale);
}

static json_t *describe(const Finals *self, size_t position, size_t winner, Error *error) {
    const Job *job = self->tuning->tuner->job;
    const Finalist *finalist = &self->finalists->items[position];
    const Racer *racer = &self->race.racers[position];
    double times[RACE_MAX_ROUNDS];
    double spreads[RACE_MAX_ROUNDS];
    double energies[RACE_MAX_ROUNDS];
    double samples = 0;
    for (size_t i = 0; i < racer->rounds; i++) {
        times[i] = finalist->results[i].time_ms;
        spreads[i] = finalist->results[i].spread_ms;
        energies[i] = finalist->results[i].energy_mj;
        samples += finalist->results[i].samples;
    }
    double time_ms = text_equal(job->objective, "time") ? race_score(&self->race, position, winner)
                                                        : gs_median(times, racer->rounds);
    SCOPED_JSON *record =
        job_record(job, &finalist->variant.config, self->tuning->setup.place, false, error);
    if (!record)
        return NULL;
    return json_pack(
        "{so so so sI so* so* so ss#}", "config",
        config_to_json(&job->parameters, &finalist->variant.config), "time_ms", rounded(time_ms),
        "spread_ms",
        rounded(fmax(gs_spread(times, racer->rounds), gs_median(spreads, racer->rounds))),
        "samples", (json_int_t)samples, "energy_mj",
        job->energy ? rounded(gs_median(energies, racer->rounds)) : NULL, "score",
        text_equal(job->objective, "function") ? rounded(gs_median(racer->scores, racer->rounds))
                                               : NULL,
        "cubins", variant_hashes(&finalist->variant), "plan", json_digest(record).hex, 16);
}

static json_t *make_entry(const Finals *self, const size_t *order, size_t count, Error *error) {
    const Tuning *tuning = self->tuning;
    const Tuner *tuner = tuning->tuner;
    const Variant *winner = &self->finalists->items[order[0]].variant;
    SCOPED_JSON *proof = job_record(tuner->job, &winner->config, tuning->setup.place, true, error);
    SCOPED_JSON *entry = proof ? fingerprint_of(tuner->job, tuner->pool->toolchain, &winner->config,
                                                tuning->setup.place, error)
                               : NULL;
    if (!entry)
        return NULL;
    json_object_update_new(entry, json_pack("{ss sO sO ss ss s[]}", "job", tuner->job->name, "gpu",
                                            tuner->gpu, "size", tuning->size, "objective",
                                            tuner->job->objective, "compiler", tuner->compiler,
                                            "runners_up"));
    variant_add_extras(winner, json_object_get(entry, "files"));
    for (size_t rank = 0; rank < count; rank++) {
        SCOPED_JSON *ranked = describe(self, order[rank], order[0], error);
        if (!ranked)
            return NULL;
        if (rank == 0)
            json_object_set(entry, "winner", ranked);
        else if (rank < FINALISTS_RANKED)
            json_array_append(json_object_get(entry, "runners_up"), ranked);
        if (finalists_find(self->finalists, tuning->baseline) ==
            &self->finalists->items[order[rank]])
            json_object_set(entry, "baseline", ranked);
    }
    return json_incref(entry);
}

static bool tells_nothing_new(const json_t *entry, const json_t *locked) {
    const json_t *now = json_object_get(entry, "winner");
    const json_t *before = json_object_get(locked, "winner");
    return json_equal(json_object_get(now, "config"), json_object_get(before, "config")) &&
           json_equal(json_object_get(now, "cubins"), json_object_get(before, "cubins")) &&
           json_equal(json_object_get(entry, "compiler"), json_object_get(locked, "compiler")) &&
           json_array_size(json_object_get(entry, "runners_up")) <=
               json_array_size(json_object_get(locked, "runners_up")) &&
           fabs(json_number_at(now, "time_ms") / json_number_at(before, "time_ms") - 1) < SAME_TIME;
}

static bool decide(Finals *self, const json_t *previous, Error *error) {
    Tuning *tuning = self->tuning;
    Config held;
    bool is_held =
        config_from_json(&tuning->tuner->job->parameters,
                         json_object_get(json_object_get(previous, "winner"), "config"), &held) &&
        previous && space_contains(tuning->search.space, &held);
    const Config *invited[2] = {tuning->baseline, is_held ? &held : NULL};
    size_t order[RACE_MAX_RACERS];
    size_t count = 0;
    bool only_invited = true; /* the search's own best all fell, so the next best must be heard */
    while (only_invited && self->finalists->next < self->finalists->ranked_count) {
        size_t first = self->finalists->next;
        if (!finalists_draw(self->finalists, invited, error) || !run_race(self, invited[1], error))
            return false;
        count = race_ranking(&self->race, order);
        for (size_t i = first; i < self->finalists->next; i++) {
            const Finalist *finalist =
                finalists_find(self->finalists, &self->finalists->ranked[i].trial->config);
            only_invited &= !finalist || finalist->rejected;
        }
    }
    if (count && !(tuning->entry = make_entry(self, order, count, error)))
        return false;
    if (count && self->locked && tells_nothing_new(tuning->entry, self->locked)) {
        json_decref(tuning->entry);
        tuning->entry = json_deep_copy(self->locked);
    }
    return true;
}

static void apply_rejections(Tuning *tuning) {
    JSON_EACH(rejection, json_object_get(tuning->run, "rejections")) {
        Config config;
        config_from_json(&tuning->tuner->job->parameters, json_object_get(rejection, "config"),
                         &config);
        Trial *trial = (Trial *)search_find(&tuning->search, &config);
        Status status;
        status_parse(json_text_at(rejection, "status"), &status);
        if (trial)
            result_set_failure(&trial->result, &tuning->search.arena, status, "%s",
                               json_text_at(rejection, "message"));
    }
}

/* Gives the entry if it is fresh, and else NULL. */
static bool keep_if_fresh(const Tuner *tuner, const json_t **entry, Error *error) {
    SCOPED_ARENA(arena);
    const char *change = NULL;
    bool checked = !*entry || fingerprint_check(tuner->job, tuner->pool->toolchain, *entry, &change,
                                                &arena, error);
    *entry = change ? NULL : *entry;
    return checked;
}

static bool hold(Finals *self, const json_t *previous, const json_t *field, Error *error) {
    Tuning *tuning = self->tuning;
    self->finalists = finalists_new(tuning);
    bool decided = finalists_seed(self->finalists, error) && decide(self, previous, error);
    json_object_set(tuning->run, "rejections", self->finalists->rejections);
    finalists_free(self->finalists);
    json_object_set(tuning->run, "field", (json_t *)field);
    json_object_del(tuning->run, "entry");
    json_object_set(tuning->run, "entry", tuning->entry);
    if (tuning->entry && tuning->tuner->devices[0].reference_ms > 0)
        json_object_set_new(tuning->run, "reference_ms",
                            json_measured(tuning->tuner->devices[0].reference_ms));
    return decided && store_set_run(tuning->tuner->store, tuning->run, error);
}

/* The same field of results gets the same verdict, so that a rerun changes nothing. */
bool finals_run(Tuning *tuning, const json_t *locked, Error *error) {
    Finals self = {tuning, .locked = locked};
    const json_t *verdict = json_object_get(tuning->run, "entry");
    SCOPED_JSON *field = json_sprintf("%016lx", tuning->field);
    tuning->in_finals = true;
    if (!keep_if_fresh(tuning->tuner, &self.locked, error) ||
        !keep_if_fresh(tuning->tuner, &verdict, error))
        return false;
    if (verdict && json_equal(field, json_object_get(tuning->run, "field")) &&
        (!self.locked || json_equal(self.locked, verdict)))
        tuning->entry = json_deep_copy(verdict);
    else if (!hold(&self, locked, field, error))
        return false;
    apply_rejections(tuning);
    return true;
}
