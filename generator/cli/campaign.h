/* Tunes a project's sizes one after another, for `tune` and `build`. */
#pragma once

#include "cli/project.h"
#include "tune/tuning.h"

typedef struct {
    Project *project;
    Tuner tuner;
    TuningOptions options;
    json_t *results;
    const char *gpu; /* its name */
    Error no_winner; /* for the first size that had none */
    double emitting_s;
} Campaign;

/* Close it even if this fails. */
bool campaign_open(Campaign *campaign, Project *project, Error *error);
void campaign_close(Campaign *campaign);
bool campaign_start(Campaign *campaign, Error *error);
/* Updates the lock file after each size. `only_lacking` passes over sizes whose entries stand. */
bool campaign_tune(Campaign *campaign, bool only_lacking, Error *error);
/* Reports a size from its lock entry. */
bool campaign_recall(Campaign *campaign, const json_t *entry, Error *error);
/* Prints --json and --profile, and fails if a size had no winner. */
bool campaign_finish(Campaign *campaign, Error *error);

/* `tune --config` and `tune --slurm`. */
bool probe_configuration(Campaign *campaign, Error *error);
bool slurm_submit(Project *project, Error *error);
/* Runs an entry's winner under compute-sanitizer. */
bool sanitize_entry(Project *project, json_t *entry, Error *error);
