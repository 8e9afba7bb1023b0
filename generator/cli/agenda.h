/* The sizes that `tune` and `build` work through, and what became of each. */
#pragma once

#include "cli/project.h"
#include "cli/summary.h"

typedef struct {
    Invocation *invocation;
    Scheduler scheduler;
    Gate gate;
    Timing timing; /* once the scheduler is closed */
    StudyOptions options;
    Summary summary;
    Error no_winner; /* for the first size that had none */
    bool is_revisiting;
    double emitting_s;
    double rewrite_due; /* of the lock file; 0 until it has been written */
} Agenda;

/* One for each job of a project. */
typedef struct {
    Project *project;
    LIST(Agenda) all;
    size_t reached;
} Agendas;

/* Close them even if this fails. */
bool agendas_open(Agendas *agendas, Project *project, Error *error);
void agendas_close(Agendas *agendas);
/* Gives the job's agenda, after the one before it has given up its devices. */
Agenda *agendas_turn(Agendas *agendas, const Invocation *invocation);
/* Prints --json and --profile, and fails if a size had no winner. */
bool agendas_finish(Agendas *agendas, Error *error);
/* The same after an error, if that was a failed check. Always false. */
bool agendas_fail(Agendas *agendas, const Error *error);

bool agenda_start(Agenda *agenda, Error *error);
/* Updates the lock file after each size. `only_lacking` passes over sizes whose entries stand. */
bool agenda_tune(Agenda *agenda, bool only_lacking, Error *error);
/* Reports a size from its lock entry. */
bool agenda_recall(Agenda *agenda, const LockEntry *entry, Error *error);

/* `tune --config` and `tune --slurm`. */
bool probe_configuration(Agenda *agenda, Error *error);
bool slurm_submit(Invocation *invocation, Error *error);
/* Runs an entry's winner under compute-sanitizer. */
bool sanitize_entry(Invocation *invocation, Scheduler *scheduler, const LockEntry *entry,
                    Error *error);
