/* One configuration at one size, on its way from plan to binaries. */
#pragma once

#include "compile/pool.h"
#include "model/job.h"
#include "model/plan.h"

typedef struct {
    Config config;
    json_t *plan; /* owned */
    Build *builds[GS_MAX_STEPS];
    size_t build_count;
} Variant;

bool variant_plan(Variant *variant, const Job *job, const Config *config, Place place,
                  Error *error);
void variant_free(Variant *variant);
/* Asks the pool for its units. */
bool variant_request(Variant *variant, Pool *pool, Target target, Error *error);
bool variant_wait(const Variant *variant, Pool *pool, Error *error);
bool variant_is_built(const Variant *variant);

/* These need it built. */

/* The first build that failed, or NULL. */
const Build *variant_failure(const Variant *variant);
/* {plan, binaries}, as a device takes it. */
json_t *variant_to_json(const Variant *variant);
json_t *variant_hashes(const Variant *variant);
/* Adds {path: digest} of the files that only the compiler saw. */
void variant_add_extras(const Variant *variant, json_t *files);
/* Equal for variants that do exactly the same on the device. */
Digest variant_behaviour(const Variant *variant);

/* Adds {path: digest} of the sources of a list of units. */
bool units_add_sources(const json_t *units, Toolchain *toolchain, json_t *files, Error *error);
/* The same for all that job_reference gave, less its `verify`. */
bool reference_add_sources(const json_t *reference, Toolchain *toolchain, json_t *files,
                           Error *error);
/* All of what job_reference gave that decides the right outputs. */
Digest reference_digest(const json_t *reference);
