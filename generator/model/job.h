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

typedef enum {
    PLAN_PLAIN,
    PLAN_RECORDED,
    PLAN_PROVEN, /* recorded, and compared with the plain plan at many sizes */
} PlanMode;

/* Sizes that double, from twice the largest that is tuned or from the least of a domain. */
typedef struct {
    Sizes sizes;
    bool is_bounded; /* the last is the most that is accepted */
} Ray;

typedef struct {
    LIST(Ray) all;
    Size largest;
} Rays;

typedef struct Job Job;

/* What only the script can answer. Each fills zeroed data from the arena. */
typedef struct {
    bool (*plan)(const Job *job, const Config *config, Place place, PlanMode mode, Plan *plan,
                 Arena *arena, Error *error);
    bool (*reference)(const Job *job, const Config *config, Place place, Reference *reference,
                      Arena *arena, Error *error);
    /* The other sizes at which this configuration must pass before it ships. */
    bool (*check_sizes)(const Job *job, const Config *config, Place place, Sizes *sizes,
                        Arena *arena, Error *error);
    /* Small sizes at which it is likely to go wrong: around whole blocks, and with each remainder.
     */
    bool (*awkward_sizes)(const Job *job, const Config *config, Place place, Sizes *sizes,
                          Arena *arena, Error *error);
    /* The few of those that have tails: the least, a small odd one, and some past whole blocks. */
    bool (*ragged_sizes)(const Job *job, const Config *config, Place place, Sizes *sizes,
                         Arena *arena, Error *error);
    /* Those that the script has loaded or read so far. */
    bool (*files)(const Job *job, Strings *paths, Arena *arena, Error *error);
    bool (*rays)(const Job *job, const Config *config, Place place, Rays *rays, Arena *arena,
                 Error *error);
    /* Sizes of many kinds, by which to tell what one configuration accepts and another does not. */
    bool (*probes)(const Job *job, const Config *config, Place place, Sizes *sizes, Arena *arena,
                   Error *error);
    /* Those of the sizes that it accepts and could launch at, in their order. A size that it has
     * compiled in must be as at `place`. */
    bool (*served)(const Job *job, const Config *config, Place place, Sizes sizes, Sizes *served,
                   Arena *arena, Error *error);
    bool (*work)(const Job *job, Size size, Work *work, Error *error);
    bool (*objective)(const Job *job, const Config *config, Size size, Result *result,
                      Error *error);
    /* Sets a bit of `read` for each parameter that the constraint looked at. Two more follow the
     * script's own: that the blocks fit the GPU, and that `accepts` holds. */
    bool (*constraint)(const Job *job, size_t number, const Config *config, Place place,
                       bool *holds, uint64_t *read, Error *error);
} Questions;

struct Job {
    const char *name;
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
    Strings include;
    Pairs options; /* the values of --set */
    Budget budget;
    Objective objective;
    Strings
        objectives; /* if there are several, whose front is wanted; the first is the one above */
    ReferenceKind reference;
    size_t siblings;      /* the jobs that its script returns, itself included */
    const char *compiler; /* NULL leaves it to the command line */
    const char *main;     /* NULL for the generated one */
    bool accepts;
    bool states_check_sizes;
    bool prepares; /* some configuration may have a step that does */
    bool energy;
    bool flush;
    bool graph; /* launches are timed back to back, in a CUDA graph */

    /* as_job leaves these out. */
    const Config *baseline; /* may be NULL */
    const char *path;       /* of the script */
    const char *folder;     /* that its paths start from */
    const char *cache;
    const Questions *ask;
    void *script;
};

extern const Schema as_job, as_objective, as_reference_kind, as_rays, as_work;

/* What has a lock entry of its own: each size, or for a domain one size with no names. */
Sizes job_keys(const Job *job);
/* Sets the score of a result that passed. */
bool job_score(const Job *job, const Config *config, Size size, Result *result, Error *error);
/* The configuration whose arguments the reference gets when `config` is judged. */
const Config *job_anchor(const Job *job, const Config *config);
/* The file in the cache whose contents have this hash. */
char *job_cache_path(const Job *job, Arena *arena, Digest hash);
/* The file that holds a fill's data: the user's own, or the cache's copy of a Lua table. */
char *job_data_path(const Job *job, Arena *arena, const Fill *fill);
/* "n from 1 to 4096", likewise. A name that `limit` lacks is left out. */
const char *job_range_text(const Job *job, Arena *arena, Size least, Size limit);
/* "n=1024", in the job's order of sizes. */
const char *job_size_text(const Job *job, Arena *arena, Size size);
/* Whether all of `where` holds. */
bool job_allows(const Job *job, const Config *config, Place place, bool *allows, Error *error);
