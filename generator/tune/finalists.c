#include "tune/finalists.h"

#include <math.h>
#include <stdlib.h>

#define WITHIN_REACH 0.08 /* of the best, in the search's own rough timing */
#define ROUND_MS 40.0     /* of kernel time, which limits how many slow variants are called up */
enum { MOST = 30, MOST_WITH_ENERGY = 4, SAMPLES_AGAIN = 7 };

Finalists *finalists_new(Tuning *tuning) {
    Finalists *finalists = memory_new(1, sizeof *finalists);
    finalists->tuning = tuning;
    finalists->rejections = json_array();
    return finalists;
}

static int by_score(const void *left, const void *right) {
    double a = ((const Seed *)left)->score;
    double b = ((const Seed *)right)->score;
    return (a > b) - (a < b);
}

static bool time_again(Finalists *finalists, Seed *seed, Error *error) {
    Tuning *tuning = finalists->tuning;
    SCOPED(variant_free) Variant variant = {0};
    Result result;
    Digest key;
    size_t samples = seed->trial->result.time_ms > 1 ? 1 : SAMPLES_AGAIN;
    if (!setup_plan(&tuning->setup, &seed->trial->config, &variant, &key, error) ||
        !setup_measure(&tuning->setup, &variant, samples, &result, &finalists->arena, error))
        return false;
    if (result.status == STATUS_OK)
        seed->score = result.score / drift_most(&tuning->drift, tuning->drift.epoch);
    return true;
}

bool finalists_seed(Finalists *finalists, Error *error) {
    const Search *search = &finalists->tuning->search;
    const Drift *drift = &finalists->tuning->drift;
    Seed *seeds = finalists->ranked = arena_new(&finalists->arena, search->count, sizeof *seeds);
    double surely_reached = INFINITY;
    for (size_t i = 0; i < search->count; i++) {
        const Trial *trial = search->trials[i];
        if (!trial->finished || trial->result.status != STATUS_OK)
            continue;
        seeds[finalists->ranked_count++] =
            (Seed){trial, trial->result.score / drift_most(drift, trial->epoch)};
        surely_reached =
            fmin(surely_reached, trial->result.score / drift_least(drift, trial->epoch));
    }
    for (Seed *seed = seeds; seed < seeds + finalists->ranked_count; seed++) {
        bool in_doubt =
            drift_least(drift, seed->trial->epoch) < drift_most(drift, seed->trial->epoch);
        if (in_doubt && seed->score <= surely_reached * (1 + WITHIN_REACH) &&
            !time_again(finalists, seed, error))
            return false;
    }
    qsort(seeds, finalists->ranked_count, sizeof *seeds, by_score);
    return true;
}

static void clear(Finalists *finalists) {
    while (finalists->count)
        variant_free(&finalists->items[--finalists->count].variant);
}

void finalists_free(Finalists *finalists) {
    clear(finalists);
    json_decref(finalists->rejections);
    arena_free(&finalists->arena);
    free(finalists);
}

Finalist *finalists_find(Finalists *finalists, const Config *config) {
    for (size_t i = 0; config && i < finalists->count; i++)
        if (config_equal(&finalists->items[i].variant.config, config))
            return &finalists->items[i];
    return NULL;
}

void finalists_reject(Finalists *finalists, Finalist *finalist, const Result *result,
                      const char *where) {
    json_t *config =
        config_to_json(&finalists->tuning->tuner->job->parameters, &finalist->variant.config);
    json_t *message =
        json_from_text(arena_format(&finalists->arena, "%s: %s", where, result->message));
    json_array_append_new(finalists->rejections,
                          json_pack("{so ss so}", "config", config, "status",
                                    status_name(result->status), "message", message));
    finalist->rejected = true;
}

static bool enrol(Finalists *finalists, const Config *config, Error *error) {
    Tuning *tuning = finalists->tuning;
    const Trial *trial = config ? search_find(&tuning->search, config) : NULL;
    if (!config || finalists_find(finalists, config) ||
        (trial && trial->finished && trial->result.status != STATUS_OK))
        return true;
    Finalist *finalist = &finalists->items[finalists->count++];
    Digest key;
    *finalist = (Finalist){0};
    return setup_plan(&tuning->setup, config, &finalist->variant, &key, error) &&
           variant_request(&finalist->variant, tuning->tuner->pool, tuning->tuner->target, error);
}

/* A variant that does exactly what an earlier one does would only take up a place. */
static void drop_last_if_twin(Finalists *finalists) {
    Finalist *last = &finalists->items[finalists->count - 1];
    if (!variant_is_built(&last->variant) || variant_failure(&last->variant))
        return;
    last->behaviour = variant_behaviour(&last->variant);
    for (const Finalist *earlier = finalists->items; earlier < last; earlier++)
        if (digest_equal(earlier->behaviour, last->behaviour)) {
            variant_free(&finalists->items[--finalists->count].variant);
            return;
        }
}

static bool enrol_best(Finalists *finalists, Error *error) {
    const Seed *best = &finalists->ranked[finalists->next];
    double reach = best->score + WITHIN_REACH * fabs(best->score);
    size_t most =
        (size_t)fmax(fmin(ROUND_MS / best->trial->result.time_ms, MOST), FINALISTS_RANKED);
    if (finalists->tuning->tuner->job->energy)
        most = MOST_WITH_ENERGY;
    for (; finalists->next < finalists->ranked_count && finalists->count < most;
         finalists->next++) {
        const Seed *seed = &finalists->ranked[finalists->next];
        if (finalists->count >= FINALISTS_RANKED && seed->score > reach)
            break;
        if (!enrol(finalists, &seed->trial->config, error))
            return false;
        drop_last_if_twin(finalists);
    }
    return true;
}

/* `entrants` holds positions in the list. */
static bool check_at(Finalists *finalists, const json_t *size, const json_t *entrants,
                     Error *error) {
    Tuner *tuner = finalists->tuning->tuner;
    const Job *job = tuner->job;
    const char *where = arena_format(&finalists->arena, "at the check size %s",
                                     job_size_text(job, &finalists->arena, size));
    const Config *first =
        &finalists->items[json_integer_value(json_array_get(entrants, 0))].variant.config;
    SCOPED(setup_close) Setup setup = {0};
    bool checked = setup_open(
        &setup, tuner, text_equal(job->reference, "baseline") ? job->baseline : first, size, error);
    setup.is_check = true;
    JSON_EACH(position, entrants) {
        Finalist *finalist = &finalists->items[json_integer_value(position)];
        SCOPED(variant_free) Variant variant = {0};
        Result result = {0};
        checked = checked &&
                  (finalist->rejected ||
                   (variant_plan(&variant, job, &finalist->variant.config, setup.place, error) &&
                    setup_measure(&setup, &variant, 0, &result, &finalists->arena, error)));
        /* A launch that the device cannot make is one that the artefact refuses too. */
        if (checked && result.status != STATUS_OK && result.status != STATUS_LAUNCH_ERROR)
            finalists_reject(finalists, finalist, &result, where);
    }
    return checked || fail_within(error, "%s: ", where);
}

static bool pass_check_sizes(Finalists *finalists, Error *error) {
    const Tuning *tuning = finalists->tuning;
    SCOPED_JSON *by_size = json_object();
    for (size_t i = 0; i < finalists->count; i++) {
        SCOPED_JSON *sizes = job_check_sizes(
            tuning->tuner->job, &finalists->items[i].variant.config, tuning->setup.place, error);
        if (!sizes)
            return false;
        JSON_EACH(size, sizes) {
            Digest key = json_digest(size);
            if (!json_object_get(by_size, key.hex))
                json_object_set_new(by_size, key.hex,
                                    json_pack("{sO s[]}", "size", size, "entrants"));
            json_array_append_new(json_object_get(json_object_get(by_size, key.hex), "entrants"),
                                  json_integer((json_int_t)i));
        }
    }
    JSON_EACH_KEY(key, by_size) {
        const json_t *heat = json_object_get(by_size, key);
        if (!check_at(finalists, json_object_get(heat, "size"), json_object_get(heat, "entrants"),
                      error))
            return false;
    }
    return true;
}

bool finalists_draw(Finalists *finalists, const Config *invited[2], Error *error) {
    clear(finalists);
    return enrol_best(finalists, error) && enrol(finalists, invited[0], error) &&
           enrol(finalists, invited[1], error) && pass_check_sizes(finalists, error);
}
