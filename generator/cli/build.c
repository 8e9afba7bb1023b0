#include "cli/artefact.h"
#include "cli/campaign.h"
#include "store/lock.h"

#include <stdio.h>

/* The entries to report if the artefact is up to date; else NULL. */
static json_t *unchanged_entries(Campaign *campaign) {
    Project *project = campaign->project;
    const Options *options = project->options;
    SCOPED_JSON *entries = json_array();
    Error stale;
    if (options->depfile || options->sanitize || !(campaign->gpu = stamp_check(project)))
        return NULL;
    JSON_EACH(size, project->job->sizes) {
        json_t *entry = lock_find(project->lock, project->job->name, campaign->gpu, size);
        if (!entry || !project_require_fresh(project, entry, &stale))
            return NULL;
        json_array_append(entries, entry);
    }
    return json_incref(entries);
}

/* Another GPU's entry cannot be renewed from here, and must not stop this one's build. */
static json_t *usable_entries(Campaign *campaign, Error *error) {
    Project *project = campaign->project;
    SCOPED_JSON *entries = project_entries(project);
    SCOPED_JSON *usable = json_array();
    JSON_EACH(entry, entries) {
        if (project_require_fresh(project, entry, error))
            json_array_append(usable, entry);
        else if (error->kind == ERROR_CHECK && !text_equal(entry_gpu_name(entry), campaign->gpu))
            error_warn("an entry is left out of the artefact: %s", error->message);
        else
            return NULL;
    }
    return json_incref(usable);
}

static bool emit(Campaign *campaign, Error *error) {
    double start = process_clock();
    SCOPED_JSON *files = json_object();
    SCOPED_JSON *entries = usable_entries(campaign, error);
    bool emitted = entries && artefact_make(campaign->project, entries, files, error) &&
                   stamp_write(campaign->project, campaign->gpu, files, error);
    campaign->emitting_s = process_clock() - start;
    return emitted;
}

static bool run_build(const Options *options, Error *error) {
    SCOPED(project_close) Project project = {0};
    SCOPED(campaign_close) Campaign campaign = {0};
    if (!project_open(&project, options, error) || !campaign_open(&campaign, &project, error))
        return false;
    SCOPED_JSON *unchanged = unchanged_entries(&campaign);
    JSON_EACH(entry, unchanged)
        if (!campaign_recall(&campaign, entry, error))
            return false;
    if (!unchanged && !(campaign_start(&campaign, error) && campaign_tune(&campaign, true, error) &&
                        (campaign.no_winner.kind || emit(&campaign, error))))
        return false;
    if (!options->json && !campaign.no_winner.kind)
        printf("%s %s/%s, with its library and header\n", unchanged ? "up to date:" : "built",
               project.folder, project.job->name);
    return campaign_finish(&campaign, error);
}

const Subcommand command_build = {
    "build",
    "SCRIPT",
    TAKES_OUT | TAKES_SCRIPT | TAKES_DEVICE | TAKES_WORKERS | TAKES_SEARCH | TAKES_TUNING |
        TAKES_EMITTING | TAKES_JSON,
    "Tunes what the lock file lacks, then emits",
    "tuning/matadd.lua",
    run_build,
};
