/* One configuration at one size, on its way from plan to binaries. */
#pragma once

#include "compile/pool/pool.h"
#include "model/entry.h"

typedef struct {
    Config config;
    Plan plan;
    Build *builds[GS_MAX_STEPS];
    size_t build_count;
    Arena arena;
} Variant;

bool variant_plan(Variant *variant, const Job *job, const Config *config, Place place,
                  Error *error);
void variant_free(Variant *variant);
/* Asks the pool for its units. */
bool variant_request(Variant *variant, Pool *pool, Target target, CompileMode mode, Error *error);
/* Asks for a planned variant's units as PTX, in `portable`. That gets no builds on the host
 * device, or where the job requires an architecture. */
bool variant_request_ptx(Variant *portable, const Variant *variant, Pool *pool, Target target,
                         Error *error);
/* Puts them ahead of all others. */
void variant_hurry(const Variant *variant);
bool variant_wait(const Variant *variant, Pool *pool, Error *error);
bool variant_is_built(const Variant *variant);

/* These need it built. */

/* Whether any of its units shared a compilation with other variants. */
bool variant_is_batched(const Variant *variant);
/* The first binary that did not compile, or NULL. */
const Binary *variant_failure(const Variant *variant);
Runnable variant_runnable(const Variant *variant, Arena *arena);
/* Equal for variants that do exactly the same on the device. */
Digest variant_behaviour(const Variant *variant);
Digests variant_hashes(const Variant *variant, Arena *arena);
/* Adds the digests of the files that only the compiler saw. */
void variant_add_extras(const Variant *variant, Pairs *files, Arena *arena);
/* Whether its binaries are the very ones that a lock entry names. */
bool variant_has_hashes(const Variant *variant, Digests locked);
