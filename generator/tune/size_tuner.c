#include "tune/size_tuner.h"

#include "space/job_space.h"
#include "tune/priors.h"

#include <string.h>

enum { MAX_HINTS = 9, PROVEN_SAMPLES = 2 };

static bool shape_of(void *context, const Config *config, Result *shape, Error *error) {
    const SizeTuner *self = context;
    SCOPED(variant_free) Variant variant = {0};
    if (!variant_plan(&variant, self->tuner->job, config, self->place, error))
        return false;
    plan_note_shape(&variant.plan, shape);
    return true;
}

static bool gather_priors(void *context, Priors *priors, Error *error) {
    SizeTuner *self = context;
    const Job *job = self->tuner->job;
    EACH(prior, self->options.priors)
        *LIST_ADD(&self->arena, priors) = *prior;
    return priors_from_runs(
        priors, self->tuner->store, self->kindred,
        (Subject){&job->parameters, job->name, self->place.size, job->objective}, &self->arena,
        error);
}

static void add_known(const SizeTuner *self, Configs *configs, Settings settings) {
    Config config;
    if (config_from_settings(&self->tuner->job->parameters, settings, &config))
        configs_add(configs, &config);
}

/* A CPU's winners say nothing about a GPU's. */
static void add_hints(SizeTuner *self, const LockEntry *entry) {
    Configs *hints = &self->search.hints;
    if (!entry || hints->count >= MAX_HINTS || !text_equal(entry->job, self->tuner->job->name) ||
        gpu_is_host(&entry->gpu) != gpu_is_host(self->place.gpu))
        return;
    add_known(self, hints, entry->winner.config);
    if (entry->runners_up.count)
        add_known(self, hints, entry->runners_up.items[0].config);
}

static bool recall(SizeTuner *self, Error *error) {
    SCOPED_ARENA(arena);
    const Tuner *tuner = self->tuner;
    Findings findings = {0};
    Runs runs = {0};
    bool resumed = false;
    self->run = (Run){tuner->job->name, self->place.gpu->name, self->place.size,
                      self->oracle.series, *tuner->hardware};
    if (!store_findings(tuner->store, &self->run, &findings, &arena, error) ||
        !store_recent_runs(tuner->store, &self->run, &runs, &self->arena, error))
        return false;
    EACH(finding, findings)
        add_known(self, &self->search.history, finding->config);
    if (self->baseline)
        configs_add(&self->search.hints, self->baseline);
    EACH(hint, self->options.hints)
        configs_add(&self->search.hints, hint);
    /* A size that is resumed has had its hints; new ones would make each rerun measure more. */
    bool wants_hints = findings.count < MAX_HINTS;
    EACH(run, runs) {
        resumed |= digest_equal(run->series, self->oracle.series);
        if (digest_equal(run->series, self->oracle.series))
            self->run = *run;
        else if (gpu_is_host(&run->device.facts) == gpu_is_host(self->place.gpu))
            *LIST_ADD(&self->arena, &self->kindred) = *run;
        add_hints(self, wants_hints ? run->entry : NULL);
    }
    EACH(entry, self->options.lock)
        add_hints(self, wants_hints ? entry : NULL);
    return resumed || store_set_run(tuner->store, &self->run, error);
}

/* A script that cannot be recorded should say so now, and not after an hour of tuning. */
static bool prove_recordable(SizeTuner *self, Error *error) {
    SCOPED_ARENA(arena);
    const Job *job = self->tuner->job;
    Random random = {0};
    Config config = self->oracle.anchor.config;
    for (int i = 0; job->accepts && !self->tuner->proven && i < PROVEN_SAMPLES; i++) {
        if (!job_plan(job, &config, self->place, PLAN_PROVEN, &(Plan){0}, &arena, error) ||
            !job_sizes(job, SIZES_TO_CHECK, &config, self->place, &(Sizes){0}, &arena, error))
            return false;
        space_sample(self->search.space, &random, &config);
    }
    self->tuner->proven = true;
    return true;
}

static bool begin(SizeTuner *self, Error *error) {
    const Job *job = self->tuner->job;
    const TuningOptions *options = &self->options;
    Space *space =
        options->only_hints
            ? space_from_rows(&job->parameters, options->hints.items, options->hints.count)
            : job_space(job, self->place, EFFORT_TUNING, &self->arena, error);
    self->search = (Search){options->strategy,
                            space,
                            {options->seed},
                            options->budget,
                            .size = self->place.size,
                            .shape = shape_of,
                            .gather_priors = gather_priors,
                            .context = self};
    if (!space)
        return false;
    Config anchor = job_first_config(job, space);
    Config *baseline = job->baseline ? arena_new(&self->arena, 1, sizeof *baseline) : NULL;
    if (baseline && !job_baseline(job, self->place, baseline, error))
        return false;
    self->baseline = baseline && space_contains(space, baseline) ? baseline : NULL;
    if (!oracle_open(&self->oracle, self->tuner, &anchor, self->place, DATASET_TUNED, error) ||
        !prove_recordable(self, error))
        return false;
    if (!space_is_listed(space) && options->strategy == strategy_named("exhaustive")) {
        space_free(space); /* listing is worth more patience now */
        space = self->search.space =
            job_space(job, self->place, EFFORT_COUNTING, &self->arena, error);
        if (!space)
            return false;
    }
    if (options->shards)
        space_shard(space, options->shard, options->shards);
    return recall(self, error);
}

bool size_tuner_search(SizeTuner *self, Size size, const TuningOptions *options, Error *error) {
    Tuner *tuner = options->gate->tuner;
    *self = (SizeTuner){tuner, *options, tuner_place(tuner, size), .field = CHECKS_REVISION};
    EACH(kind, tuner->job->specialize)
        self->field += digest_number(*kind, strlen(*kind));
    double start = process_clock();
    bool searched = begin(self, error) && pipeline_run(self, error);
    tuner->profile.searching += process_clock() - start;
    return searched;
}

void size_tuner_close(SizeTuner *self) {
    search_close(&self->search);
    space_free(self->search.space);
    oracle_close(&self->oracle);
    drift_free(&self->drift);
    arena_free(&self->arena);
}
