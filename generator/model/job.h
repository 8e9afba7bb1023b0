/* A tuning job, as the rest of the program sees a script.
 *
 * A size is a JSON object of integers. A GPU is a JSON object of the facts that a script reads:
 * name, arch, sm_count, max_threads_per_block, max_shared_per_block and l2_bytes. */
#pragma once

#include "model/config.h"
#include "model/result.h"

/* 0 is no limit. */
typedef struct {
    size_t evals;
    double seconds;
} Budget;

typedef struct {
    const char *name;
    const char *path;   /* of the script */
    const char *folder; /* that its paths start from */
    const char *cache;
    Parameters parameters;
    const json_t *sizes;
    const json_t *size_names;
    const json_t *size_c_names; /* the same, where C allows */
    const json_t *options;      /* the values of --set */
    const json_t *constraints;  /* where each is written */
    const Config *baseline;     /* may be NULL */
    Budget budget;
    const char *objective; /* "time", "energy" or "function" */
    const char *reference; /* "c", "kernel", "files" or "baseline" */
    const char *compiler;  /* "" leaves it to the command line */
    const char *main;      /* "" for the generated one */
    bool accepts;
    bool energy;
    bool flush;

    void *script;
    /* Calls a method of script/lua/job.lua. It takes over the array, and gives a new reference. */
    json_t *(*call)(void *script, const char *method, json_t *arguments, Error *error);
    /* Evaluates a constraint at the place last given to job_focus, noting the parameters read. */
    bool (*constraint)(void *script, size_t number, const Config *config, bool *holds,
                       uint64_t *read, Error *error);
} Job;

/* Where a configuration runs. */
typedef struct {
    const json_t *size;
    const json_t *gpu;
} Place;

/* Each of these gives a new reference, or NULL with an error from the script. */

/* See model/plan.h. */
json_t *job_plan(const Job *job, const Config *config, Place place, Error *error);
/* The plan with C expressions for its numbers, and `accepts`, the condition for using it.
 * `verify` also compares the expressions with the script on many sizes. */
json_t *job_record(const Job *job, const Config *config, Place place, bool verify, Error *error);
/* How right outputs are made: `init`, `call` and `verify` (units of C), `plan`, or `files`. */
json_t *job_reference(const Job *job, const Config *config, Place place, Error *error);
/* The other sizes at which this configuration must pass before it ships. */
json_t *job_check_sizes(const Job *job, const Config *config, Place place, Error *error);
/* `bytes` and `flops`, where the script gives them. */
json_t *job_work(const Job *job, const json_t *size, Error *error);

bool job_focus(const Job *job, Place place, Error *error);
/* Sets the score of a result that passed. */
bool job_score(const Job *job, const Config *config, Result *result, Error *error);
/* The file in the cache whose contents have this hash. */
char *job_cache_path(const Job *job, Arena *arena, const char *hash);
/* The file that holds a fill's data: the user's own, or the cache's copy of a Lua table. */
char *job_data_path(const Job *job, Arena *arena, const json_t *fill);
/* "n=1024", in the job's order of sizes. */
char *job_size_text(const Job *job, Arena *arena, const json_t *size);
