#include "cli/agenda.h"

#include "cli/advice.h"
#include "cli/progress.h"
#include "store/lock.h"

#include <math.h>

bool agenda_open(Agenda *agenda, Invocation *invocation, Error *error) {
    const Options *options = invocation->options;
    const Job *job = invocation->job;
    *agenda = (Agenda){invocation, .summary = {job->name, NULL, invocation->is_host, job->objective,
                                               job->reference}};
    if (options->strategies.count > 1)
        return fail(error, ERROR_INPUT, "give one --strategy; only `replay` compares several");
    StudyOptions *study = &agenda->options;
    study->budget = options->max_evals || options->seconds > 0
                        ? (Budget){(size_t)options->max_evals, options->seconds}
                        : job->budget;
    study->seed = (uint64_t)options->seed;
    study->observe = progress_show;
    study->strategy = script_strategy(
        invocation->script, options->strategies.count ? options->strategies.items[0] : NULL, error);
    return study->strategy && invocation_shard(invocation, &study->shard, &study->shards, error) &&
           invocation_read_lock(invocation, error);
}

void agenda_close(Agenda *agenda) {
    rig_close(&agenda->rig);
}

bool agenda_start(Agenda *agenda, Error *error) {
    const StudyOptions *options = &agenda->options;
    const char *store = options->shards
                            ? arena_format(&agenda->invocation->arena, "shard-%zu-of-%zu.db",
                                           options->shard + 1, options->shards)
                            : STORE_FILE;
    if (!invocation_open_rig(agenda->invocation, &agenda->rig, store, error))
        return false;
    agenda->summary.device = agenda->rig.hardware->facts.name;
    return true;
}

static bool report(Agenda *agenda, SizeSummary summary, Error *error) {
    Invocation *invocation = agenda->invocation;
    *LIST_ADD(&invocation->arena, &agenda->summary.results) = summary;
    return invocation->options->json ||
           summary_print(invocation->job, &summary, agenda->summary.device, agenda->rig.hardware,
                         error);
}

bool agenda_recall(Agenda *agenda, const LockEntry *entry, Error *error) {
    return report(agenda, (SizeSummary){entry->size, entry}, error);
}

static bool lock_in(Invocation *invocation, const LockEntry *entry, Error *error) {
    if ((invocation->options->sanitize && !sanitize_entry(invocation, entry, error)) ||
        !lock_update(invocation->lock_path, (LockEntries){(LockEntry *)entry, 1}, error))
        return false;
    LockEntry *old =
        (LockEntry *)entries_find(invocation->lock, entry->job, entry->gpu.name, entry->size);
    *(old ? old : LIST_ADD(&invocation->arena, &invocation->lock)) = *entry;
    return true;
}

/* A failed reference leaves no winner either, and that is reported in the same way. */
static bool tune_size(Agenda *agenda, Size size, StudyOptions options, Error *error) {
    SCOPED(study_close) Study study = {0};
    Invocation *invocation = agenda->invocation;
    options.lock = invocation->lock;
    bool tuned = study_run(&study, &agenda->rig, size, &options, error);
    progress_end();
    if (!tuned && (error->kind != ERROR_CHECK || !study.search.space))
        return false;
    if (!tuned)
        agenda->no_winner = *error;
    else if (!study.entry && !options.shards && !agenda->no_winner.kind)
        advice_no_winner(&study, &agenda->no_winner);
    SizeSummary summary = summary_of_study(&study, invocation->options->json, &invocation->arena);
    return (!summary.entry || lock_in(invocation, summary.entry, error)) &&
           report(agenda, summary, error) && (tuned || agenda_finish(agenda, error));
}

/* Sets `entry` to the one for this size if it can be emitted as it is. */
static bool find_standing(Agenda *agenda, Size size, const LockEntry **entry, Error *error) {
    Invocation *invocation = agenda->invocation;
    *entry = entries_find(invocation->lock, invocation->job->name, agenda->summary.device, size);
    if (*entry && !invocation->options->allow_rebuild &&
        !text_equal((*entry)->compiler, agenda->rig.compiler))
        *entry = NULL;
    if (*entry && !invocation_require_fresh(invocation, *entry, error)) {
        *entry = NULL;
        return error->kind == ERROR_CHECK;
    }
    return true;
}

bool agenda_tune(Agenda *agenda, bool only_lacking, Error *error) {
    Invocation *invocation = agenda->invocation;
    Sizes sizes = invocation->job->sizes;
    double seconds = agenda->options.budget.seconds;
    EACH(size, sizes) {
        const LockEntry *entry = NULL;
        StudyOptions options = agenda->options;
        if (seconds > 0)
            options.budget.seconds = fmax(seconds - agenda->rig.profile.searching, 1e-3) /
                                     (double)(sizes.count - POSITION(size, sizes));
        if (only_lacking && !find_standing(agenda, *size, &entry, error))
            return false;
        if (entry && invocation->options->sanitize && !sanitize_entry(invocation, entry, error))
            return false;
        if (!(entry ? agenda_recall(agenda, entry, error)
                    : tune_size(agenda, *size, options, error)))
            return false;
    }
    rig_dismiss(&agenda->rig);
    return invocation_read_lock(invocation, error); /* for what other runs have added meanwhile */
}

bool agenda_finish(Agenda *agenda, Error *error) {
    const Invocation *invocation = agenda->invocation;
    Summary summary = agenda->summary;
    Timing timing;
    if (invocation->options->profile && agenda->rig.pool) {
        timing =
            summary_timing(&agenda->rig, process_clock() - invocation->start, agenda->emitting_s);
        summary.profile = &timing;
        summary_print_timing(&timing);
    }
    if (invocation->options->json)
        print_json(TYPED(as_summary, &summary));
    if (agenda->no_winner.kind)
        *error = agenda->no_winner;
    return !agenda->no_winner.kind;
}
