#include "cli/tuning.h"

#include "cli/advice.h"
#include "cli/progress.h"
#include "store/lock.h"
#include "tune/priors.h"
#include "tune/tune.h"

#include <math.h>

#define REWRITING_SHARE 0.02 /* of the time, at most, goes to rewriting the lock file */

static bool tuning_open(JobTuning *tuning, Invocation *invocation, Error *error) {
    const Options *options = invocation->options;
    const Job *job = invocation->job;
    *tuning = (JobTuning){invocation, .summary = {job->name, NULL, invocation->is_host,
                                                  job->objective, job->reference}};
    if (options->strategies.count > 1)
        return fail(error, ERROR_INPUT, "give one --strategy; only `replay` compares several");
    TuningOptions *size_tuner = &tuning->options;
    size_tuner->budget = options->max_evals || options->seconds > 0
                             ? (Budget){(size_t)options->max_evals, options->seconds}
                             : job->budget;
    size_tuner->seed = (uint64_t)options->seed;
    size_tuner->observe = progress_show;
    size_tuner->strategy = script_strategy(
        invocation->script, options->strategies.count ? options->strategies.items[0] : NULL, error);
    return size_tuner->strategy &&
           priors_from_files(
               &size_tuner->priors, options->priors,
               (Subject){&job->parameters, job->name, job->sizes.items[0], job->objective},
               &invocation->arena, error) &&
           invocation_shard(invocation, &size_tuner->shard, &size_tuner->shards, error) &&
           invocation_read_lock(invocation, error);
}

/* After a failure the journal is taken in if it can be, and otherwise by a later run. */
static void tuning_close(JobTuning *tuning) {
    if (tuning->rewrite_due > 0)
        lock_update(tuning->invocation->lock_path, (LockEntries){0}, &(Error){0});
    tuning->rewrite_due = 0;
    gate_close(&tuning->gate);
    tuner_close(&tuning->tuner);
}

bool project_tuning_open(ProjectTuning *all, Project *project, Error *error) {
    all->project = project;
    EACH_JOB(invocation, *project)
        if (!tuning_open(LIST_ADD(&project->arena, &all->jobs), invocation, error))
            return false;
    return true;
}

void project_tuning_close(ProjectTuning *all) {
    EACH(tuning, all->jobs)
        tuning_close(tuning);
}

static void note_timing(JobTuning *tuning) {
    if (tuning->tuner.scheduler.device_count)
        tuning->timing = summary_timing(&tuning->tuner, process_clock() - tuning->invocation->start,
                                        tuning->emitting_s);
}

JobTuning *project_tuning_turn(ProjectTuning *all, const Invocation *invocation) {
    JobTuning *tuning = &all->jobs.items[POSITION(invocation, all->project->jobs)];
    all->reached = POSITION(tuning, all->jobs) + 1;
    if (tuning > all->jobs.items) {
        note_timing(tuning - 1);
        tuning_close(tuning - 1);
        tuning->invocation->start = process_clock();
    }
    return tuning;
}

bool tuning_start(JobTuning *tuning, Error *error) {
    const TuningOptions *options = &tuning->options;
    const char *store = options->shards
                            ? arena_format(&tuning->invocation->arena, "shard-%zu-of-%zu.db",
                                           options->shard + 1, options->shards)
                            : STORE_FILE;
    if (!invocation_open_tuner(tuning->invocation, &tuning->tuner,
                               tuning->invocation->options->devices, store, error))
        return false;
    tuning->gate = (Gate){&tuning->tuner, invocation_tune_command(tuning->invocation)};
    tuning->options.gate = &tuning->gate;
    tuning->summary.device =
        arena_text(&tuning->invocation->arena, tuning->tuner.hardware->facts.name);
    return true;
}

static bool report(JobTuning *tuning, SizeSummary summary, Error *error) {
    Invocation *invocation = tuning->invocation;
    SizeSummary *own = NULL; /* a size that is settled twice is listed once */
    EACH(earlier, tuning->summary.results)
        own = tuning->is_revisiting && size_equal(earlier->size, summary.size) ? earlier : own;
    *(own ? own : LIST_ADD(&invocation->arena, &tuning->summary.results)) = summary;
    return invocation->options->json ||
           summary_print(invocation->job, &summary, tuning->summary.device, tuning->tuner.hardware,
                         error);
}

bool tuning_recall(JobTuning *tuning, const LockEntry *entry, Error *error) {
    return report(tuning, (SizeSummary){entry->size, entry}, error);
}

/* Writing the whole file takes longer as it grows, so it is done ever less often. */
static bool lock_in(JobTuning *tuning, const LockEntry *entry, Error *error) {
    Invocation *invocation = tuning->invocation;
    LockEntries one = {(LockEntry *)entry, 1};
    const LockEntry *old =
        entries_find(invocation->lock, entry->job, entry->gpu.name, entry_key(entry));
    if (invocation->options->sanitize && !sanitize_entry(invocation, &tuning->tuner, entry, error))
        return false;
    if (old && typed_equal(&as_lock_entry, old, entry))
        return true;
    double start = process_clock();
    entries_put(&invocation->lock, entry, &invocation->arena);
    if (start < tuning->rewrite_due)
        return lock_append(invocation->lock_path, one, error);
    bool written = lock_update(invocation->lock_path, one, error);
    tuning->rewrite_due = start + (process_clock() - start) / REWRITING_SHARE;
    return written;
}

static const LockEntry *locked_entry(const JobTuning *tuning, Size size) {
    const Invocation *invocation = tuning->invocation;
    return entries_find(invocation->lock, invocation->job->name, tuning->summary.device, size);
}

/* A failed reference leaves no winner either, and that is reported in the same way. */
static bool settle(JobTuning *tuning, const Size *key, Sizes keys, bool only_lacking,
                   Error *error) {
    SCOPED(tuned_close) Tuned tuned = {0};
    Invocation *invocation = tuning->invocation;
    TuningOptions options = tuning->options;
    options.lock = invocation->lock;
    if (options.budget.seconds > 0)
        options.budget.seconds =
            fmax(options.budget.seconds - tuning->tuner.profile.searching, 1e-3) /
            (double)(keys.count - POSITION(key, keys));
    bool done = tune_key(&tuned, *key, &options,
                         (Reuse){only_lacking, invocation->options->allow_rebuild}, error);
    progress_end();
    if (!done && (error->kind != ERROR_CHECK || !tuned.size_tuner.search.space))
        return false;
    if (!done)
        tuning->no_winner = *error;
    else if (!tuned.entry && !options.shards && !tuning->no_winner.kind)
        advice_no_winner(&tuned.size_tuner, &tuning->no_winner);
    SizeSummary summary = summary_of_tuned(&tuned, invocation->options->json, &invocation->arena);
    return (!summary.entry || lock_in(tuning, summary.entry, error)) &&
           report(tuning, summary, error) && done;
}

/* A later size may show that a variant which an earlier one has locked is wrong there. */
bool tuning_run(JobTuning *tuning, bool only_lacking, Error *error) {
    Invocation *invocation = tuning->invocation;
    Sizes sizes = job_keys(invocation->job);
    EACH(size, sizes)
        if (!settle(tuning, size, sizes, only_lacking, error))
            return false;
    tuning->is_revisiting = true;
    for (size_t i = 0; tuning->gate.faults.count && sizes.count > 1 && i < sizes.count; i++) {
        const LockEntry *entry = locked_entry(tuning, sizes.items[i]);
        if (entry && gate_doubts(&tuning->gate, entry) &&
            !settle(tuning, &sizes.items[i], sizes, true, error))
            return false;
    }
    scheduler_dismiss(&tuning->tuner.scheduler);
    tuning->rewrite_due = 0;
    if (lock_has_journal(invocation->lock_path) &&
        !lock_update(invocation->lock_path, (LockEntries){0}, error))
        return false;
    return invocation_read_lock(invocation, error); /* for what other runs have added meanwhile */
}

/* The cases of a group are one job to its user. */
static void add_summary(JobTuning *tuning, Typed *documents, size_t *count, Arena *arena) {
    const Job *job = tuning->invocation->job;
    Summary *last = *count ? (Summary *)documents[*count - 1].data : NULL;
    Summary *own = &tuning->summary;
    own->job = job_public_name(job);
    EACH(result, own->results)
        result->chosen = job->group ? job->group->chosen : (Settings){0};
    if (!last || !text_equal(last->job, own->job))
        documents[(*count)++] = TYPED(as_summary, own);
    else
        EACH(result, own->results)
            *LIST_ADD(arena, &last->results) = *result;
}

static const Error *print_summaries(ProjectTuning *all) {
    Project *project = all->project;
    Typed *documents = arena_new(&project->arena, all->reached, sizeof *documents);
    const Error *no_winner = NULL;
    size_t count = 0;
    for (size_t i = 0; i < all->reached; i++) {
        JobTuning *tuning = &all->jobs.items[i];
        note_timing(tuning);
        if (project->options->profile && tuning->timing.workers)
            summary_print_timing(tuning->summary.profile = &tuning->timing);
        add_summary(tuning, documents, &count, &project->arena);
        no_winner = no_winner || !tuning->no_winner.kind ? no_winner : &tuning->no_winner;
    }
    if (project->options->json)
        project_print_json(project, documents, count);
    return no_winner;
}

bool project_tuning_finish(ProjectTuning *all, Error *error) {
    const Error *no_winner = print_summaries(all);
    if (no_winner)
        *error = *no_winner;
    return !no_winner;
}

bool project_tuning_fail(ProjectTuning *all, const Error *error) {
    if (error->kind == ERROR_CHECK && all->jobs.items[all->reached - 1].no_winner.kind)
        print_summaries(all);
    return false;
}
