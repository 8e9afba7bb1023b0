#include "tune/tuning.h"

#include "store/lock.h"
#include "tune/fingerprint.h"

enum { MAX_HINTS = 9, HINTS_PER_ENTRY = 2, PROVEN_SAMPLES = 2 };

Space *tuning_space(const Job *job, Place place, Effort effort, Error *error) {
    if (!job_focus(job, place, error))
        return NULL;
    return space_new(&job->parameters,
                     (Constraints){job->constraint, job->script, job->constraints}, effort, error);
}

Config tuning_anchor(const Job *job, Space *space) {
    Config config = {0};
    if (job->baseline &&
        (text_equal(job->reference, "baseline") || space_contains(space, job->baseline)))
        return *job->baseline;
    if (space_is_listed(space))
        return space_at(space, 0);
    space_sample(space, &(Random){0}, &config);
    return config;
}

static bool shape_of(void *context, const Config *config, Result *shape, Error *error) {
    const Tuning *tuning = context;
    SCOPED(variant_free) Variant variant = {0};
    static Plan plan;
    if (!variant_plan(&variant, tuning->tuner->job, config, tuning->setup.place, error))
        return false;
    plan_from_json(&plan, variant.plan);
    plan_note_shape(&plan, shape);
    return true;
}

static void add_known(const Tuning *tuning, Configs *configs, const json_t *holder) {
    Config config;
    if (config_from_json(&tuning->tuner->job->parameters, json_object_get(holder, "config"),
                         &config))
        configs_add(configs, &config);
}

/* A CPU's winners say nothing about a GPU's. */
static void add_hints(Tuning *tuning, const json_t *entry) {
    Configs *hints = &tuning->search.hints;
    if (!entry || hints->count >= MAX_HINTS ||
        entry_is_host(entry) != text_equal(tuning->tuner->target.arch, "host"))
        return;
    add_known(tuning, hints, json_object_get(entry, "winner"));
    JSON_EACH(ranked, json_object_get(entry, "runners_up"))
        if (ranked_index + 1 < HINTS_PER_ENTRY)
            add_known(tuning, hints, ranked);
}

static void recall(Tuning *tuning) {
    const Tuner *tuner = tuning->tuner;
    const char *gpu = json_text_at(tuner->gpu, "name");
    SCOPED_JSON *series = store_series(tuner->store, tuning->setup.series.hex);
    SCOPED_JSON *runs = store_runs(tuner->store, tuner->job->name);
    JSON_EACH(result, series)
        add_known(tuning, &tuning->search.history, result);
    if (tuning->baseline)
        configs_add(&tuning->search.hints, tuning->baseline);
    JSON_EACH(run, runs) {
        bool is_this = text_equal(json_text_at(run, "gpu"), gpu) &&
                       json_equal(json_object_get(run, "size"), tuning->size);
        if (is_this && text_equal(json_text_at(run, "series"), tuning->setup.series.hex))
            tuning->run = json_incref(run);
        /* A size that is resumed has had its hints; new ones would make each rerun measure more. */
        if (json_array_size(series) < MAX_HINTS)
            add_hints(tuning, json_object_get(run, "entry"));
    }
    JSON_EACH(entry, json_array_size(series) < MAX_HINTS ? tuning->options.lock : NULL)
        if (text_equal(json_text_at(entry, "job"), tuner->job->name))
            add_hints(tuning, entry);
}

/* A script that cannot be recorded should say so now, and not after an hour of tuning. */
static bool prove_recordable(Tuning *tuning, Error *error) {
    const Job *job = tuning->tuner->job;
    Random random = {0};
    Config config = tuning->setup.anchor.config;
    for (int i = 0; job->accepts && i < PROVEN_SAMPLES; i++) {
        SCOPED_JSON *record = job_record(job, &config, tuning->setup.place, true, error);
        SCOPED_JSON *sizes =
            record ? job_check_sizes(job, &config, tuning->setup.place, error) : NULL;
        if (!sizes)
            return false;
        space_sample(tuning->search.space, &random, &config);
    }
    return true;
}

static bool begin(Tuning *tuning, Error *error) {
    Tuner *tuner = tuning->tuner;
    const Job *job = tuner->job;
    const TuningOptions *options = &tuning->options;
    Space *space = tuning_space(job, (Place){tuning->size, tuner->gpu}, EFFORT_TUNING, error);
    tuning->search =
        (Search){options->strategy, space, {options->seed}, options->budget, .shape = shape_of,
                 .context = tuning};
    if (!space)
        return false;
    Config anchor = tuning_anchor(job, space);
    tuning->baseline = job->baseline && space_contains(space, job->baseline) ? job->baseline : NULL;
    if (!setup_open(&tuning->setup, tuner, &anchor, tuning->size, error) ||
        !prove_recordable(tuning, error))
        return false;
    if (!space_is_listed(space) && options->strategy == strategy_named("exhaustive")) {
        space_free(space); /* listing is worth more patience now */
        space = tuning->search.space =
            tuning_space(job, tuning->setup.place, EFFORT_COUNTING, error);
        if (!space)
            return false;
    }
    if (options->shards)
        space_shard(space, options->shard, options->shards);
    recall(tuning);
    if (tuning->run)
        return true;
    tuning->run = json_pack("{ss ss sO ss sO}", "job", job->name, "gpu",
                            json_text_at(tuner->gpu, "name"), "size", tuning->size, "series",
                            tuning->setup.series.hex, "device", tuner->devices[0].description);
    return store_set_run(tuner->store, tuning->run, error);
}

bool tuning_run(Tuning *tuning, Tuner *tuner, const json_t *size, const TuningOptions *options,
                Error *error) {
    *tuning = (Tuning){tuner, *options, size};
    double start = process_clock();
    bool searched = begin(tuning, error) && schedule_search(tuning, error);
    double middle = process_clock();
    tuner->profile.searching += middle - start;
    if (!searched || options->shards)
        return searched;
    const json_t *locked =
        lock_find(options->lock, tuner->job->name, json_text_at(tuner->gpu, "name"), size);
    bool finished = finals_run(tuning, locked, error);
    tuner->profile.finals += process_clock() - middle;
    return finished;
}

void tuning_close(Tuning *tuning) {
    search_close(&tuning->search);
    space_free(tuning->search.space);
    setup_close(&tuning->setup);
    drift_free(&tuning->drift);
    json_decref(tuning->run);
    json_decref(tuning->entry);
}

json_t *trials_to_json(const Search *search) {
    json_t *list = json_array();
    for (size_t i = 0; i < search->count; i++)
        if (search->trials[i]->finished) {
            json_t *trial = json_pack(
                "{so}", "config",
                config_to_json(space_parameters(search->space), &search->trials[i]->config));
            json_object_update_new(trial, result_to_json(&search->trials[i]->result));
            json_array_append_new(list, trial);
        }
    return list;
}
