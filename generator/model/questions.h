/* What only a job's script can answer. Each fills zeroed data from the arena. */
#pragma once

#include "model/job.h"

typedef enum {
    PLAN_PLAIN,
    PLAN_RECORDED,
    PLAN_PROVEN, /* recorded, and compared with the plain plan at many sizes */
} PlanMode;

/* Other sizes that a configuration accepts. */
typedef enum {
    SIZES_TO_CHECK,      /* at which it must pass before it ships */
    SIZES_AWKWARD,       /* small ones around whole blocks, and with each remainder */
    SIZES_RAGGED,        /* the least, a small odd one, and some just past whole blocks */
    SIZES_OF_MANY_KINDS, /* by which to tell what it serves and another does not */
} SizeKind;

/* Sizes that double, from twice the largest that is tuned or from the least of a domain. */
typedef struct {
    Sizes sizes;
    bool is_bounded; /* the last is the most that is accepted */
} SizeSeries;

typedef struct {
    LIST(SizeSeries) all; /* one for each name, and one in which all grow together */
    Size largest;
} LargerSizes;

/* For each argument, its extents as expressions of the size. A count is one extent. */
typedef LIST(Expressions) Shapes;

bool job_shapes(const Job *job, const Config *config, Place place, Shapes *shapes, Arena *arena,
                Error *error);
bool job_plan(const Job *job, const Config *config, Place place, PlanMode mode, Plan *plan,
              Arena *arena, Error *error);
bool job_reference(const Job *job, const Config *config, Place place, Reference *reference,
                   Arena *arena, Error *error);
bool job_sizes(const Job *job, SizeKind kind, const Config *config, Place place, Sizes *sizes,
               Arena *arena, Error *error);
bool job_larger_sizes(const Job *job, const Config *config, Place place, LargerSizes *larger,
                      Arena *arena, Error *error);
/* Those of the sizes that it accepts and could launch at, in their order. A size that it has
 * compiled in must be as at `place`. */
bool job_served(const Job *job, const Config *config, Place place, Sizes sizes, Sizes *served,
                Arena *arena, Error *error);
/* The same for one size. A script that fails there does not serve it. */
bool job_serves(const Job *job, const Config *config, Place place, Size size);
/* Only for a job that has one. */
bool job_baseline(const Job *job, Place place, Config *baseline, Error *error);
/* The configuration whose arguments the reference gets when `config` is judged. It is never
 * specialized. */
Config job_anchor(const Job *job, const Config *config, Place place);
/* Whether all of `where` holds. */
bool job_allows(const Job *job, const Config *config, Place place, bool *allows, Error *error);
/* Those that the script has loaded or read so far. */
bool job_files(const Job *job, Strings *paths, Arena *arena, Error *error);
bool job_work(const Job *job, Size size, Work *work, Error *error);
/* Sets the score of a result that passed. */
bool job_score(const Job *job, const Config *config, Size size, Result *result, Error *error);
/* The same for a configuration that the script may no longer have. */
bool job_score_settings(const Job *job, Settings config, Size size, Result *result, Error *error);
