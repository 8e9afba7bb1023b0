#include "tune/study.h"

#include "space/job_space.h"
#include "tune/priors.h"

enum { MAX_HINTS = 9, PROVEN_SAMPLES = 2, MOST_RESUMPTIONS = 8 };

static bool shape_of(void *context, const Config *config, Result *shape, Error *error) {
    const Study *study = context;
    SCOPED(variant_free) Variant variant = {0};
    if (!variant_plan(&variant, study->scheduler->job, config, study->place, error))
        return false;
    plan_note_shape(&variant.plan, shape);
    return true;
}

static bool gather_priors(void *context, Priors *priors, Error *error) {
    Study *study = context;
    const Job *job = study->scheduler->job;
    EACH(prior, study->options.priors)
        *LIST_ADD(&study->arena, priors) = *prior;
    return priors_from_runs(
        priors, study->scheduler->store, study->kindred,
        (Subject){&job->parameters, job->name, study->place.size, job->objective}, &study->arena,
        error);
}

static void add_known(const Study *study, Configs *configs, Settings settings) {
    Config config;
    if (config_from_settings(&study->scheduler->job->parameters, settings, &config))
        configs_add(configs, &config);
}

/* A CPU's winners say nothing about a GPU's. */
static void add_hints(Study *study, const LockEntry *entry) {
    Configs *hints = &study->search.hints;
    if (!entry || hints->count >= MAX_HINTS ||
        !text_equal(entry->job, study->scheduler->job->name) ||
        gpu_is_host(&entry->gpu) != gpu_is_host(study->place.gpu))
        return;
    add_known(study, hints, entry->winner.config);
    if (entry->runners_up.count)
        add_known(study, hints, entry->runners_up.items[0].config);
}

static bool recall(Study *study, Error *error) {
    SCOPED_ARENA(arena);
    const Scheduler *scheduler = study->scheduler;
    Findings findings = {0};
    Runs runs = {0};
    bool resumed = false;
    study->run = (Run){scheduler->job->name, study->place.gpu->name, study->place.size,
                       study->oracle.series, *scheduler->hardware};
    if (!store_findings(scheduler->store, &study->run, &findings, &arena, error) ||
        !store_recent_runs(scheduler->store, &study->run, &runs, &study->arena, error))
        return false;
    EACH(finding, findings)
        add_known(study, &study->search.history, finding->config);
    if (study->baseline)
        configs_add(&study->search.hints, study->baseline);
    EACH(hint, study->options.hints)
        configs_add(&study->search.hints, hint);
    /* A size that is resumed has had its hints; new ones would make each rerun measure more. */
    bool wants_hints = findings.count < MAX_HINTS;
    EACH(run, runs) {
        if (digest_equal(run->series, study->oracle.series) && (resumed = true))
            study->run = *run;
        else if (gpu_is_host(&run->device.facts) == gpu_is_host(study->place.gpu))
            *LIST_ADD(&study->arena, &study->kindred) = *run;
        add_hints(study, wants_hints ? run->entry : NULL);
    }
    EACH(entry, study->options.lock)
        add_hints(study, wants_hints ? entry : NULL);
    return resumed || store_set_run(scheduler->store, &study->run, error);
}

/* A script that cannot be recorded should say so now, and not after an hour of tuning. */
static bool prove_recordable(Study *study, Error *error) {
    SCOPED_ARENA(arena);
    const Job *job = study->scheduler->job;
    Random random = {0};
    Config config = study->oracle.anchor.config;
    for (int i = 0; job->accepts && !study->scheduler->proven && i < PROVEN_SAMPLES; i++) {
        if (!job->ask->plan(job, &config, study->place, PLAN_PROVEN, &(Plan){0}, &arena, error) ||
            !job->ask->check_sizes(job, &config, study->place, &(Sizes){0}, &arena, error))
            return false;
        space_sample(study->search.space, &random, &config);
    }
    return study->scheduler->proven = true;
}

static bool begin(Study *study, Error *error) {
    const Job *job = study->scheduler->job;
    const StudyOptions *options = &study->options;
    Space *space =
        options->only_hints
            ? space_from_rows(&job->parameters, options->hints.items, options->hints.count)
            : job_space(job, study->place, EFFORT_TUNING, &study->arena, error);
    study->search = (Search){options->strategy,
                             space,
                             {options->seed},
                             options->budget,
                             .size = study->place.size,
                             .shape = shape_of,
                             .gather_priors = gather_priors,
                             .context = study};
    if (!space)
        return false;
    Config anchor = job_first_config(job, space);
    study->baseline = job->baseline && space_contains(space, job->baseline) ? job->baseline : NULL;
    if (!oracle_open(&study->oracle, study->scheduler, &anchor, study->place.size, error) ||
        !prove_recordable(study, error))
        return false;
    if (!space_is_listed(space) && options->strategy == strategy_named("exhaustive")) {
        space_free(space); /* listing is worth more patience now */
        if (!(space = study->search.space =
                  job_space(job, study->place, EFFORT_COUNTING, &study->arena, error)))
            return false;
    }
    if (options->shards)
        space_shard(space, options->shard, options->shards);
    return recall(study, error);
}

bool study_search(Study *study, Scheduler *scheduler, Size size, const StudyOptions *options,
                  Error *error) {
    *study =
        (Study){scheduler, *options, {size, &scheduler->hardware->facts}, .field = CHECKS_REVISION};
    double start = process_clock();
    bool searched = begin(study, error) && pipeline_run(study, error);
    scheduler->profile.searching += process_clock() - start;
    return searched;
}

/* A variant that is wrong here cannot be trusted near here, whichever size it was tuned at. */
static void note_faults(const Study *study) {
    for (size_t i = 0; i < study->search.count; i++) {
        const Trial *trial = study->search.trials[i];
        if (trial->finished && status_is_fault(trial->result.status))
            gate_note_fault(study->options.gate, &trial->config, study->place.size);
    }
}

static bool hold_finals(Study *study, Error *error) {
    Scheduler *scheduler = study->scheduler;
    double start = process_clock();
    bool finished = finals_run(study,
                               entries_find(study->options.lock, scheduler->job->name,
                                            study->place.gpu->name, study->place.size),
                               error);
    scheduler->profile.finals += process_clock() - start;
    return finished;
}

/* If the gate stops all that the search found, the search goes on with another budget. */
bool study_run(Study *study, Scheduler *scheduler, Size size, const StudyOptions *options,
               Error *error) {
    bool searched = study_search(study, scheduler, size, options, error);
    if (!searched || options->shards)
        return searched;
    note_faults(study);
    for (size_t resumed = 0; hold_finals(study, error); resumed++) {
        size_t tried = study->search.count;
        if (study->entry || !study->search.best || resumed == MOST_RESUMPTIONS)
            return true;
        search_resume(&study->search, options->budget);
        study->in_finals = false;
        if (!pipeline_run(study, error))
            return false;
        if (study->search.count == tried)
            return true;
    }
    return false;
}

void study_close(Study *study) {
    search_close(&study->search);
    space_free(study->search.space);
    oracle_close(&study->oracle);
    drift_free(&study->drift);
    arena_free(&study->arena);
}
