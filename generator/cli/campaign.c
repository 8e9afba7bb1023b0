#include "cli/campaign.h"

#include "cli/progress.h"
#include "cli/summary.h"
#include "store/lock.h"

#include <math.h>

bool campaign_open(Campaign *campaign, Project *project, Error *error) {
    const Options *options = project->options;
    *campaign = (Campaign){project, .results = json_array()};
    if (options->strategies.count > 1)
        return fail(error, ERROR_INPUT, "give one --strategy; only `replay` compares several");
    TuningOptions *tuning = &campaign->options;
    tuning->budget = options->max_evals || options->seconds > 0
                         ? (Budget){(size_t)options->max_evals, options->seconds}
                         : project->job->budget;
    tuning->seed = (uint64_t)options->seed;
    tuning->observe = progress_show;
    tuning->strategy = script_strategy(
        project->script, options->strategies.count ? options->strategies.items[0] : NULL, error);
    return tuning->strategy && project_shard(project, &tuning->shard, &tuning->shards, error) &&
           project_read_lock(project, error);
}

void campaign_close(Campaign *campaign) {
    tuner_close(&campaign->tuner);
    json_decref(campaign->results);
}

bool campaign_start(Campaign *campaign, Error *error) {
    Project *project = campaign->project;
    const TuningOptions *options = &campaign->options;
    const char *store = options->shards ? arena_format(&project->arena, "shard-%zu-of-%zu.db",
                                                       options->shard + 1, options->shards)
                                        : STORE_FILE;
    if (!project_open_tuner(project, &campaign->tuner, store, error))
        return false;
    campaign->gpu = json_text_at(campaign->tuner.gpu, "name");
    return true;
}

static bool report(Campaign *campaign, json_t *result, Error *error) {
    const Project *project = campaign->project;
    json_array_append_new(campaign->results, result);
    return project->options->json || summary_print(project->job, result, campaign->gpu,
                                                   campaign->tuner.devices[0].description, error);
}

bool campaign_recall(Campaign *campaign, const json_t *entry, Error *error) {
    return report(campaign, summary_of_entry(entry), error);
}

static bool lock_in(Project *project, json_t *entry, Error *error) {
    SCOPED_JSON *entries = json_pack("[O]", entry);
    return (!project->options->sanitize || sanitize_entry(project, entry, error)) &&
           lock_update(project->lock_path, entries, error) && project_read_lock(project, error);
}

static bool tune_size(Campaign *campaign, const json_t *size, TuningOptions options, Error *error) {
    SCOPED(tuning_close) Tuning tuning = {0};
    SCOPED_JSON *lock = json_incref(campaign->project->lock);
    options.lock = lock;
    bool tuned = tuning_run(&tuning, &campaign->tuner, size, &options, error);
    progress_end();
    if (!tuned) { /* a failed reference leaves no winner either, and that is reported in the same
                     way */
        if (error->kind != ERROR_CHECK || !tuning.search.space)
            return false;
        campaign->no_winner = *error;
    } else if (!tuning.entry && !options.shards && !campaign->no_winner.kind) {
        summary_fail(&tuning, &campaign->no_winner);
    }
    return (!tuning.entry || lock_in(campaign->project, tuning.entry, error)) &&
           report(campaign, summary_of_tuning(&tuning, campaign->project->options->json), error) &&
           (tuned || campaign_finish(campaign, error));
}

/* Sets `entry` to the one for this size if it can be emitted as it is. */
static bool find_standing(Campaign *campaign, const json_t *size, json_t **entry, Error *error) {
    Project *project = campaign->project;
    *entry = lock_find(project->lock, project->job->name, campaign->gpu, size);
    if (*entry && !project->options->allow_rebuild &&
        !text_equal(json_text_at(*entry, "compiler"), campaign->tuner.compiler))
        *entry = NULL;
    if (*entry && !project_require_fresh(project, *entry, error)) {
        *entry = NULL;
        return error->kind == ERROR_CHECK;
    }
    return true;
}

bool campaign_tune(Campaign *campaign, bool only_lacking, Error *error) {
    Project *project = campaign->project;
    const json_t *sizes = project->job->sizes;
    double seconds = campaign->options.budget.seconds;
    JSON_EACH(size, sizes) {
        json_t *entry = NULL;
        TuningOptions options = campaign->options;
        if (seconds > 0)
            options.budget.seconds = fmax(seconds - campaign->tuner.profile.searching, 1e-3) /
                                     (double)(json_array_size(sizes) - size_index);
        if (only_lacking && !find_standing(campaign, size, &entry, error))
            return false;
        if (entry && project->options->sanitize && !sanitize_entry(project, entry, error))
            return false;
        if (!(entry ? campaign_recall(campaign, entry, error)
                    : tune_size(campaign, size, options, error)))
            return false;
    }
    return true;
}

bool campaign_finish(Campaign *campaign, Error *error) {
    const Project *project = campaign->project;
    bool profiled = project->options->profile && campaign->tuner.pool;
    SCOPED_JSON *profile = profiled
                               ? summary_profile(&campaign->tuner, process_clock() - project->start,
                                                 campaign->emitting_s)
                               : NULL;
    SCOPED_JSON *whole =
        json_pack("{ss ss sb ss ss sO sO*}", "job", project->job->name, "device", campaign->gpu,
                  "cpu_times", project->is_host, "objective", project->job->objective, "reference",
                  project->job->reference, "results", campaign->results, "profile", profile);
    if (project->options->json)
        print_json(whole);
    if (profile)
        summary_print_profile(profile);
    if (campaign->no_winner.kind)
        *error = campaign->no_winner;
    return !campaign->no_winner.kind;
}
