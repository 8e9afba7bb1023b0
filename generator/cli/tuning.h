/* The sizes that `tune` and `build` work through, and what became of each. */
#pragma once

#include "cli/project.h"
#include "cli/summary.h"

typedef struct {
    Invocation *invocation;
    Tuner tuner;
    Gate gate;
    Timing timing; /* once the scheduler is closed */
    TuningOptions options;
    Summary summary;
    Error no_winner; /* for the first size that had none */
    bool is_revisiting;
    double emitting_s;
    double rewrite_due; /* of the lock file; 0 until it has been written */
} JobTuning;

/* One for each job of a project. */
typedef struct {
    Project *project;
    LIST(JobTuning) jobs;
    size_t reached;
} ProjectTuning;

/* Close them even if this fails. */
bool project_tuning_open(ProjectTuning *all, Project *project, Error *error);
void project_tuning_close(ProjectTuning *all);
/* Gives the job's tuning, after the one before it has given up its devices. */
JobTuning *project_tuning_turn(ProjectTuning *all, const Invocation *invocation);
/* Prints --json and --profile, and fails if a size had no winner. */
bool project_tuning_finish(ProjectTuning *all, Error *error);
/* The same after an error, if that was a failed check. Always false. */
bool project_tuning_fail(ProjectTuning *all, const Error *error);

bool tuning_start(JobTuning *tuning, Error *error);
/* Updates the lock file after each size. `only_lacking` passes over sizes whose entries stand. */
bool tuning_run(JobTuning *tuning, bool only_lacking, Error *error);
/* Reports a size from its lock entry. */
bool tuning_recall(JobTuning *tuning, const LockEntry *entry, Error *error);

/* `tune --config` and `tune --slurm`. */
bool probe_configuration(JobTuning *tuning, Error *error);
bool slurm_submit(Invocation *invocation, Error *error);
/* Runs an entry's winner under compute-sanitizer. */
bool sanitize_entry(Invocation *invocation, Tuner *tuner, const LockEntry *entry, Error *error);
