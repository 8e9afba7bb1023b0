#include "cli/agenda.h"

#include "cli/advice.h"
#include "cli/progress.h"
#include "store/lock.h"
#include "tune/domain_tuner.h"
#include "tune/priors.h"
#include "tune/recheck.h"

#include <math.h>

#define REWRITING_SHARE 0.02 /* of the time, at most, goes to rewriting the lock file */

static bool agenda_open(Agenda *agenda, Invocation *invocation, Error *error) {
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
    return study->strategy &&
           priors_from_files(
               &study->priors, options->priors,
               (Subject){&job->parameters, job->name, job->sizes.items[0], job->objective},
               &invocation->arena, error) &&
           invocation_shard(invocation, &study->shard, &study->shards, error) &&
           invocation_read_lock(invocation, error);
}

/* After a failure the journal is taken in if it can be, and otherwise by a later run. */
static void agenda_close(Agenda *agenda) {
    if (agenda->rewrite_due > 0)
        lock_update(agenda->invocation->lock_path, (LockEntries){0}, &(Error){0});
    agenda->rewrite_due = 0;
    gate_close(&agenda->gate);
    scheduler_close(&agenda->scheduler);
}

bool agendas_open(Agendas *agendas, Project *project, Error *error) {
    agendas->project = project;
    EACH_JOB(invocation, *project)
        if (!agenda_open(LIST_ADD(&project->arena, &agendas->all), invocation, error))
            return false;
    return true;
}

void agendas_close(Agendas *agendas) {
    EACH(agenda, agendas->all)
        agenda_close(agenda);
}

static void note_timing(Agenda *agenda) {
    if (agenda->scheduler.device_count)
        agenda->timing = summary_timing(
            &agenda->scheduler, process_clock() - agenda->invocation->start, agenda->emitting_s);
}

Agenda *agendas_turn(Agendas *agendas, const Invocation *invocation) {
    Agenda *agenda = &agendas->all.items[POSITION(invocation, agendas->project->jobs)];
    agendas->reached = POSITION(agenda, agendas->all) + 1;
    if (agenda > agendas->all.items) {
        note_timing(agenda - 1);
        agenda_close(agenda - 1);
        agenda->invocation->start = process_clock();
    }
    return agenda;
}

bool agenda_start(Agenda *agenda, Error *error) {
    const StudyOptions *options = &agenda->options;
    const char *store = options->shards
                            ? arena_format(&agenda->invocation->arena, "shard-%zu-of-%zu.db",
                                           options->shard + 1, options->shards)
                            : STORE_FILE;
    if (!invocation_open_scheduler(agenda->invocation, &agenda->scheduler,
                                   agenda->invocation->options->devices, store, error))
        return false;
    agenda->gate = (Gate){&agenda->scheduler, invocation_tune_command(agenda->invocation)};
    agenda->options.gate = &agenda->gate;
    agenda->summary.device =
        arena_text(&agenda->invocation->arena, agenda->scheduler.hardware->facts.name);
    return true;
}

static bool report(Agenda *agenda, SizeSummary summary, Error *error) {
    Invocation *invocation = agenda->invocation;
    SizeSummary *own = NULL; /* a size that is settled twice is listed once */
    EACH(earlier, agenda->summary.results)
        own = agenda->is_revisiting && size_equal(earlier->size, summary.size) ? earlier : own;
    *(own ? own : LIST_ADD(&invocation->arena, &agenda->summary.results)) = summary;
    return invocation->options->json ||
           summary_print(invocation->job, &summary, agenda->summary.device,
                         agenda->scheduler.hardware, error);
}

bool agenda_recall(Agenda *agenda, const LockEntry *entry, Error *error) {
    return report(agenda, (SizeSummary){entry->size, entry}, error);
}

/* Writing the whole file takes longer as it grows, so it is done ever less often. */
static bool lock_in(Agenda *agenda, const LockEntry *entry, Error *error) {
    Invocation *invocation = agenda->invocation;
    LockEntries one = {(LockEntry *)entry, 1};
    const LockEntry *old =
        entries_find(invocation->lock, entry->job, entry->gpu.name, entry_key(entry));
    if (invocation->options->sanitize &&
        !sanitize_entry(invocation, &agenda->scheduler, entry, error))
        return false;
    if (old && typed_equal(&as_lock_entry, old, entry))
        return true;
    double start = process_clock();
    entries_put(&invocation->lock, entry, &invocation->arena);
    if (start < agenda->rewrite_due)
        return lock_append(invocation->lock_path, one, error);
    bool written = lock_update(invocation->lock_path, one, error);
    agenda->rewrite_due = start + (process_clock() - start) / REWRITING_SHARE;
    return written;
}

static bool tune_domain(Agenda *agenda, StudyOptions options, Error *error) {
    Invocation *invocation = agenda->invocation;
    DomainResult outcome;
    double start = process_clock();
    if (options.shards)
        return fail(error, ERROR_INPUT,
                    "a domain cannot be tuned in shards; give several GPUs with --device instead");
    bool tuned =
        domain_tuner_run(&outcome, &agenda->scheduler, &options, &invocation->arena, error);
    progress_end();
    return tuned && lock_in(agenda, outcome.entry, error) &&
           report(agenda,
                  (SizeSummary){outcome.entry->size, outcome.entry, .measured = outcome.measured,
                                .reused = outcome.reused, .stopped = "the domain is covered",
                                .search_s = process_clock() - start},
                  error);
}

/* A failed reference leaves no winner either, and that is reported in the same way. */
static bool tune_size(Agenda *agenda, Size size, StudyOptions options, Error *error) {
    SCOPED(study_close) Study study = {0};
    Invocation *invocation = agenda->invocation;
    bool tuned = study_run(&study, &agenda->scheduler, size, &options, error);
    progress_end();
    if (!tuned && (error->kind != ERROR_CHECK || !study.search.space))
        return false;
    if (!tuned)
        agenda->no_winner = *error;
    else if (!study.entry && !options.shards && !agenda->no_winner.kind)
        advice_no_winner(&study, &agenda->no_winner);
    SizeSummary summary = summary_of_study(&study, invocation->options->json, &invocation->arena);
    return (!summary.entry || lock_in(agenda, summary.entry, error)) &&
           report(agenda, summary, error) && tuned;
}

static const LockEntry *locked_entry(const Agenda *agenda, Size size) {
    const Invocation *invocation = agenda->invocation;
    return entries_find(invocation->lock, invocation->job->name, agenda->summary.device, size);
}

/* Sets `entry` to the one for this size if it is fresh, and this compiler may build it. */
static bool find_fresh(Agenda *agenda, Size size, const LockEntry **entry, Error *error) {
    Invocation *invocation = agenda->invocation;
    *entry = agenda->options.shards ? NULL : locked_entry(agenda, size);
    if (*entry && !invocation->options->allow_rebuild &&
        !text_equal((*entry)->compiler, agenda->scheduler.compiler))
        *entry = NULL;
    if (*entry && !invocation_require_fresh(invocation, *entry, error)) {
        *entry = NULL;
        return error->kind == ERROR_CHECK;
    }
    return true;
}

static bool search(Agenda *agenda, const Size *size, Sizes sizes, Error *error) {
    Invocation *invocation = agenda->invocation;
    StudyOptions options = agenda->options;
    options.lock = invocation->lock;
    if (options.budget.seconds > 0)
        options.budget.seconds =
            fmax(options.budget.seconds - agenda->scheduler.profile.searching, 1e-3) /
            (double)(sizes.count - POSITION(size, sizes));
    return invocation->job->domain.count ? tune_domain(agenda, options, error)
                                         : tune_size(agenda, *size, options, error);
}

/* A fresh entry that lacks only the gate is given that, and needs a search only if it fails. */
static bool settle(Agenda *agenda, const Size *size, Sizes sizes, bool only_lacking, Error *error) {
    Invocation *invocation = agenda->invocation;
    const LockEntry *entry = NULL;
    Error lack;
    if (!find_fresh(agenda, *size, &entry, error))
        return false;
    bool are_same = true;
    if (entry && only_lacking && !invocation->options->allow_rebuild &&
        !recheck_binaries(&agenda->scheduler, entry, &are_same, error))
        return false;
    bool needs_gate =
        entry && (!are_same || !invocation_require_checked(invocation, entry, &lack) ||
                  (only_lacking && gate_doubts(&agenda->gate, entry)));
    if (needs_gate && !recheck_entry(&agenda->gate, entry, &entry, &invocation->arena, error))
        return false;
    if (!entry || !(needs_gate || only_lacking))
        return search(agenda, size, sizes, error);
    return lock_in(agenda, entry, error) &&
           report(agenda, (SizeSummary){entry->size, entry, .is_rechecked = needs_gate}, error);
}

/* A later size may show that a variant which an earlier one has locked is wrong there. */
bool agenda_tune(Agenda *agenda, bool only_lacking, Error *error) {
    Invocation *invocation = agenda->invocation;
    Sizes sizes = job_keys(invocation->job);
    EACH(size, sizes)
        if (!settle(agenda, size, sizes, only_lacking, error))
            return false;
    agenda->is_revisiting = true;
    for (size_t i = 0; agenda->gate.faults.count && sizes.count > 1 && i < sizes.count; i++) {
        const LockEntry *entry = locked_entry(agenda, sizes.items[i]);
        if (entry && gate_doubts(&agenda->gate, entry) &&
            !settle(agenda, &sizes.items[i], sizes, true, error))
            return false;
    }
    scheduler_dismiss(&agenda->scheduler);
    agenda->rewrite_due = 0;
    if (lock_has_journal(invocation->lock_path) &&
        !lock_update(invocation->lock_path, (LockEntries){0}, error))
        return false;
    return invocation_read_lock(invocation, error); /* for what other runs have added meanwhile */
}

static const Error *print_summaries(Agendas *agendas) {
    Project *project = agendas->project;
    Typed *documents = arena_new(&project->arena, agendas->reached, sizeof *documents);
    const Error *no_winner = NULL;
    for (size_t i = 0; i < agendas->reached; i++) {
        Agenda *agenda = &agendas->all.items[i];
        note_timing(agenda);
        if (project->options->profile && agenda->timing.workers)
            summary_print_timing(agenda->summary.profile = &agenda->timing);
        documents[i] = TYPED(as_summary, &agenda->summary);
        no_winner = no_winner || !agenda->no_winner.kind ? no_winner : &agenda->no_winner;
    }
    if (project->options->json)
        project_print_json(project, documents, agendas->reached);
    return no_winner;
}

bool agendas_finish(Agendas *agendas, Error *error) {
    const Error *no_winner = print_summaries(agendas);
    if (no_winner)
        *error = *no_winner;
    return !no_winner;
}

bool agendas_fail(Agendas *agendas, const Error *error) {
    if (error->kind == ERROR_CHECK && agendas->all.items[agendas->reached - 1].no_winner.kind)
        print_summaries(agendas);
    return false;
}
