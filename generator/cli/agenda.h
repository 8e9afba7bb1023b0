/* The sizes that `tune` and `build` work through, and what became of each. */
#pragma once

#include "cli/invocation.h"
#include "cli/summary.h"

typedef struct {
    Invocation *invocation;
    Rig rig;
    StudyOptions options;
    Summary summary;
    Error no_winner; /* for the first size that had none */
    double emitting_s;
} Agenda;

/* Close it even if this fails. */
bool agenda_open(Agenda *agenda, Invocation *invocation, Error *error);
void agenda_close(Agenda *agenda);
bool agenda_start(Agenda *agenda, Error *error);
/* Updates the lock file after each size. `only_lacking` passes over sizes whose entries stand. */
bool agenda_tune(Agenda *agenda, bool only_lacking, Error *error);
/* Reports a size from its lock entry. */
bool agenda_recall(Agenda *agenda, const LockEntry *entry, Error *error);
/* Prints --json and --profile, and fails if a size had no winner. */
bool agenda_finish(Agenda *agenda, Error *error);

/* `tune --config` and `tune --slurm`. */
bool probe_configuration(Agenda *agenda, Error *error);
bool slurm_submit(Invocation *invocation, Error *error);
/* Runs an entry's winner under compute-sanitizer. */
bool sanitize_entry(Invocation *invocation, const LockEntry *entry, Error *error);
