/* A script, with all that commands need around it. */
#pragma once

#include "cli/options.h"
#include "script/script.h"

typedef struct {
    const Options *options;
    Script *script;
    const Job *job;
    Toolchain toolchain;
    Pool pool;
    const char *lock_path;
    json_t *lock;       /* its entries */
    const char *folder; /* of the artefact and the report */
    bool is_host;
    double start;
    Arena arena;
} Project;

/* Loads the script that the command line names. Close it even if this fails. */
bool project_open(Project *project, const Options *options, Error *error);
void project_close(Project *project);
bool project_read_lock(Project *project, Error *error);

/* The lock's entries for this job's sizes and this kind of device, in the order of the sizes. */
json_t *project_entries(const Project *project);
/* Fails with an ERROR_CHECK that names what changed. */
bool project_require_fresh(Project *project, const json_t *entry, Error *error);
/* Fails unless the entries cover every size. */
bool project_require_sizes(Project *project, const json_t *entries, Error *error);

/* `store` is a file name within --out. */
bool project_open_tuner(Project *project, Tuner *tuner, const char *store, Error *error);
/* The stored runs of this job, latest first, and the store to read their results from. */
json_t *project_runs(Project *project, Store **store, Error *error);
/* Parses --shard into an index from 0, and a count that is 0 without the option. */
bool project_shard(const Project *project, size_t *index, size_t *count, Error *error);

void print_json(const json_t *value);
