/* One configuration at one size, on its way from plan to binaries. */
#pragma once

#include "compile/pool/pool.h"
#include "model/entry.h"

typedef LIST(Build *) Builds;

typedef struct {
    Config config;
    Plan plan;
    Builds builds; /* one for each unit, once they are asked for */
    Arena arena;
} Variant;

bool variant_plan(Variant *variant, const Job *job, const Config *config, Place place,
                  Error *error);
/* One that borrows its plan, and has the units of that as they are at the place. */
Variant variant_of_plan(const Plan *plan, Place place);
/* One that has only this unit, and no steps. */
Variant variant_of_unit(Unit unit);
/* The same variant as PTX. It borrows the plan, and has no units on the host device, where an
 * architecture is required, if it has a launcher, or if it is specialized, since that was measured
 * on this card alone. */
Variant variant_as_ptx(const Variant *variant);
void variant_free(Variant *variant);

/* Asks the pool for its units. */
bool variant_request(Variant *variant, Pool *pool, CompileMode mode, Error *error);
/* Asks for them as they would ship, ahead of all others. */
bool variant_request_first(Variant *variant, Pool *pool, Error *error);
/* Waits for them, and asks first if that has not been done. */
bool variant_build(Variant *variant, Pool *pool, Error *error);
/* The state of the least advanced; BUILD_IDLE until they are asked for. */
BuildState variant_state(const Variant *variant);

static inline bool variant_is_built(const Variant *variant) {
    return variant_state(variant) == BUILD_DONE;
}

/* These need it built. */

/* Whether any of its units shared a compilation with other variants. */
bool variant_is_batched(const Variant *variant);
/* The first binary that did not compile, or NULL. */
const Binary *variant_failure(const Variant *variant);
/* NULL if it has no such unit. */
const Image *variant_image(const Variant *variant, size_t unit);
Runnable variant_runnable(const Variant *variant, Arena *arena);
/* Equal for variants that do exactly the same on the device. */
Digest variant_behaviour(const Variant *variant);
Digests variant_hashes(const Variant *variant, Arena *arena);
/* Of the PTX that its cubins were assembled from; none if it ships no PTX. */
Digests variant_ptx_hashes(const Variant *variant, Arena *arena);
/* Adds the digests of the files that only the compiler saw. */
void variant_add_extras(const Variant *variant, Pairs *files, Arena *arena);
/* Whether its binaries are the very ones that a lock entry names. */
bool variant_has_hashes(const Variant *variant, Digests locked);
