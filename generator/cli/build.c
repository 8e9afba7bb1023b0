#include "cli/agenda.h"
#include "cli/artefact.h"

#include <stdio.h>

/* The entries to report if the artefact is up to date; else none. */
static LockEntries unchanged_entries(Agenda *agenda) {
    Invocation *invocation = agenda->invocation;
    const Options *options = invocation->options;
    LockEntries entries = {0};
    Error stale;
    if (options->depfile || options->sanitize ||
        !(agenda->summary.device = stamp_check(invocation)))
        return entries;
    EACH(size, invocation->job->sizes) {
        const LockEntry *entry =
            entries_find(invocation->lock, invocation->job->name, agenda->summary.device, *size);
        if (!entry || !invocation_require_fresh(invocation, entry, &stale))
            return (LockEntries){0};
        *LIST_ADD(&invocation->arena, &entries) = *entry;
    }
    return entries;
}

/* Another GPU's entry cannot be renewed from here, and must not stop this one's build. */
static bool find_usable(Agenda *agenda, LockEntries *usable, Error *error) {
    Invocation *invocation = agenda->invocation;
    LockEntries entries = invocation_entries(invocation);
    EACH(entry, entries) {
        if (invocation_require_fresh(invocation, entry, error))
            *LIST_ADD(&invocation->arena, usable) = *entry;
        else if (error->kind == ERROR_CHECK && !text_equal(entry->gpu.name, agenda->summary.device))
            error_warn("an entry is left out of the artefact: %s", error->message);
        else
            return false;
    }
    return true;
}

static bool emit(Agenda *agenda, Error *error) {
    double start = process_clock();
    LockEntries entries = {0};
    Pairs files = {0};
    bool emitted = find_usable(agenda, &entries, error) &&
                   artefact_make(agenda->invocation, entries, &files, error) &&
                   stamp_write(agenda->invocation, agenda->summary.device, files, error);
    agenda->emitting_s = process_clock() - start;
    return emitted;
}

static bool run_build(const Options *options, Error *error) {
    SCOPED(invocation_close) Invocation invocation = {0};
    SCOPED(agenda_close) Agenda agenda = {0};
    if (!invocation_open(&invocation, options, error) || !agenda_open(&agenda, &invocation, error))
        return false;
    LockEntries unchanged = unchanged_entries(&agenda);
    EACH(entry, unchanged)
        if (!agenda_recall(&agenda, entry, error))
            return false;
    if (!unchanged.count && !(agenda_start(&agenda, error) && agenda_tune(&agenda, true, error) &&
                              (agenda.no_winner.kind || emit(&agenda, error))))
        return false;
    if (!options->json && !agenda.no_winner.kind)
        printf("%s %s/%s, with its library and header\n", unchanged.count ? "up to date:" : "built",
               invocation.folder, invocation.job->name);
    return agenda_finish(&agenda, error);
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
