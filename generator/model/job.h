/* A tuning job, as the rest of the program sees a script. */
#pragma once

#include "model/place.h"
#include "model/plan.h"

/* 0 is no limit. */
typedef struct {
    size_t evals;
    double seconds;
} Budget;

/* Of one launch; 0 where the script does not say. */
typedef struct {
    double bytes;
    double flops;
} Work;

typedef enum { OBJECTIVE_TIME, OBJECTIVE_ENERGY, OBJECTIVE_FUNCTION } Objective;
typedef enum {
    REFERENCE_C,
    REFERENCE_KERNEL,
    REFERENCE_FILES,
    REFERENCE_BASELINE,
    REFERENCE_PYTHON
} ReferenceKind;

typedef struct {
    DigestMap known;
    Arena arena;
} Memo;

/* A script's job with axes from gs.one_of. Each combination of their values is a Job of its own. */
typedef struct {
    const char *name;
    Parameters axes;
    Settings chosen; /* by this job */
    Strings order;   /* of the axes and the sizes in a call, if the script gives one */
} Group;

/* Where a job's gradients come from. */
typedef struct {
    const char *job;
    Pairs gradients; /* their names, where the script gives them */
    const char *place;
} Backward;

typedef struct Job Job;

struct Job {
    const char *name;
    const Group *group; /* may be NULL, as may the next */
    const Backward *backward;
    size_t stride_count; /* that a caller passes */
    Parameters parameters;
    Sizes sizes;
    Domain domain;
    LIST(double)
    weights;         /* of the sizes that a job with a domain lists, heaviest first; else none */
    size_t variants; /* the most that serve a domain */
    Strings size_names;
    Strings size_c_names;         /* the same, where C allows */
    Strings constraints;          /* where each is written */
    Strings reference_parameters; /* whose values change what is computed */
    Strings checks_off;           /* by name, sorted */
    Strings specialize;           /* the kinds that are allowed */
    Strings include;
    Pairs options; /* the values of --set */
    Budget budget;
    Objective objective;
    Strings
        objectives; /* if there are several, whose front is wanted; the first is the one above */
    ReferenceKind reference;
    size_t siblings;       /* the jobs that its script returns, itself included */
    CompilerKind compiler; /* of its kernels on a GPU; --compiler overrides the script */
    const char *main;      /* NULL for the generated one */
    const char *captured;  /* the folder of a program's data; may be NULL */
    bool accepts;
    bool states_check_sizes;
    bool prepares; /* some configuration may have a step that does */
    bool energy;
    bool flush;
    bool graph; /* launches are timed back to back, in a CUDA graph */

    /* as_job leaves these out. */
    const Config *baseline; /* at the first size; may be NULL */
    const char *path;       /* of the script */
    const char *folder;     /* that its paths start from */
    const char *cache;
    /* Calls a method of script/lua/job.lua. The arguments end with one that has no schema. */
    bool (*ask)(const Job *job, const char *method, const Typed *arguments, Typed answer,
                Arena *arena, Error *error);
    /* Sets a bit of `read` for each parameter that the constraint looked at. Two more follow the
     * script's own: that the blocks fit the GPU, and that `accepts` holds. */
    bool (*constraint)(const Job *job, size_t number, const Config *config, Place place,
                       bool *holds, uint64_t *read, Error *error);
    void *script;
    Memo *memo; /* of what has been read from its sources */
};

extern const Schema as_job, as_objective, as_reference_kind, as_work;

/* What the script calls it, and so what its callers do. */
static inline const char *job_public_name(const Job *job) {
    return job->group ? job->group->name : job->name;
}

/* Whether a variant may be called in other ways than it was tuned in. */
static inline bool job_serves_more(const Job *job) {
    return job->accepts || job->stride_count;
}

/* What has a lock entry of its own: each size, or for a domain one size with no names. */
Sizes job_keys(const Job *job);
/* The file in the cache whose contents have this hash. */
char *job_cache_path(const Job *job, Arena *arena, Digest hash);
/* The file that holds a fill's data: the user's own, or the cache's copy of a Lua table. */
char *job_data_path(const Job *job, Arena *arena, const Fill *fill);
/* "n from 1 to 4096", likewise. A name that `limit` lacks is left out. */
const char *job_range_text(const Job *job, Arena *arena, Size least, Size limit);
/* "n=1024", in the job's order of sizes. */
const char *job_size_text(const Job *job, Arena *arena, Size size);
