#include "cli/artefact.h"
#include "cli/tuning.h"

/* The entries to report if the artefact is up to date; else none. */
static LockEntries unchanged_entries(const Project *project, JobTuning *tuning) {
    Invocation *invocation = tuning->invocation;
    const Options *options = invocation->options;
    LockEntries entries = {0};
    Error stale;
    if (options->depfile || options->sanitize ||
        !(tuning->summary.device = stamp_check(project, invocation)))
        return entries;
    Sizes keys = job_keys(invocation->job);
    EACH(size, keys) {
        const LockEntry *entry =
            entries_find(invocation->lock, invocation->job->name, tuning->summary.device, *size);
        if (!entry || !invocation_require_fresh(invocation, entry, &stale) ||
            !invocation_require_checked(invocation, entry, &stale))
            return (LockEntries){0};
        *LIST_ADD(&invocation->arena, &entries) = *entry;
    }
    return entries;
}

/* Another GPU's entry cannot be renewed from here, and must not stop this one's build. */
static bool find_usable(JobTuning *tuning, LockEntries *usable, Error *error) {
    Invocation *invocation = tuning->invocation;
    LockEntries entries = invocation_entries(invocation);
    EACH(entry, entries) {
        if (invocation_require_shippable(invocation, entry, error))
            *LIST_ADD(&invocation->arena, usable) = *entry;
        else if (error->kind == ERROR_CHECK && !text_equal(entry->gpu.name, tuning->summary.device))
            error_warn("an entry is left out of the artefact: %s", error->message);
        else
            return false;
    }
    return true;
}

static bool emit(Project *project, ProjectTuning *all, Error *error) {
    double start = process_clock();
    bool emitted = true;
    EACH_JOB(invocation, *project)
        emitted = emitted && invocation_read_lock(invocation, error) &&
                  find_usable(&all->jobs.items[POSITION(invocation, project->jobs)],
                              &invocation->shipped, error);
    emitted = emitted && artefact_make(project, error);
    EACH_JOB(invocation, *project)
        emitted =
            emitted &&
            stamp_write(project, invocation,
                        all->jobs.items[POSITION(invocation, project->jobs)].summary.device, error);
    all->jobs.items[all->jobs.count - 1].emitting_s = process_clock() - start;
    return emitted;
}

static bool bring_up_to_date(JobTuning *tuning, LockEntries unchanged, Error *error) {
    EACH(entry, unchanged)
        if (!tuning_recall(tuning, entry, error))
            return false;
    return unchanged.count || (tuning_start(tuning, error) && tuning_run(tuning, true, error));
}

static bool run_build(const Options *options, Error *error) {
    SCOPED(project_close) Project project = {0};
    SCOPED(project_tuning_close) ProjectTuning all = {0};
    bool is_unchanged = true;
    bool has_winners = true;
    if (!project_open(&project, options, error) || !project_require_name(&project, error) ||
        !project_tuning_open(&all, &project, error))
        return false;
    EACH_JOB(invocation, project) {
        JobTuning *tuning = project_tuning_turn(&all, invocation);
        LockEntries unchanged = unchanged_entries(&project, tuning);
        if (!bring_up_to_date(tuning, unchanged, error))
            return project_tuning_fail(&all, error);
        is_unchanged &= unchanged.count > 0;
        has_winners &= !tuning->no_winner.kind;
    }
    if (has_winners && !is_unchanged && !emit(&project, &all, error))
        return false;
    if (has_winners && !options->json)
        artefact_announce(&project, is_unchanged ? "up to date:" : "built");
    return project_tuning_finish(&all, error);
}

const Subcommand command_build = {
    "build",
    "SCRIPT...",
    TAKES_OUT | TAKES_SCRIPT | TAKES_DEVICE | TAKES_WORKERS | TAKES_SEARCH | TAKES_TUNING |
        TAKES_EMITTING | TAKES_NAME | TAKES_JSON,
    "Tunes what the lock file lacks, then emits",
    "tuning/matadd.lua",
    run_build,
};
