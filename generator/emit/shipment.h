/* Lock entries turned back into the variants that were timed: all that an artefact is made of. */
#pragma once

#include "compile/variant.h"

typedef struct {
    size_t variants;    /* of each entry: 1, or more for an artefact that adapts */
    bool allow_rebuild; /* accept a binary that is not the one that was timed */
    bool cuda_source;
    bool shared;
    bool python;
} ShipmentOptions;

/* One variant. */
typedef struct {
    const LockEntry *entry;
    const Ranked *ranked;
    const Ranked *chain; /* of a plain one: the first of those that it is the general one of */
    size_t rank;         /* 0 for the winner, and for a reserve */
    bool is_reserve;
    size_t preferred; /* the position of a specialized one to try in its place; 0 for none */
    Plan record;
    Variant variant;            /* at the tuned size */
    Variant portable;           /* as PTX; no builds if it cannot be */
    bool rebuilt;               /* it is not the binary that was timed */
    bool unchecked;             /* it has not passed today's gate */
    const char *text;           /* its source, if that is wanted */
    const char *first_includes; /* as source_shield gives them */
} ShippedVariant;

/* C of the user's that the executable calls. */
typedef struct {
    const char *role; /* it defines gs_ROLE_JOB */
    Unit unit;
} Helper;

typedef LIST(Helper) Helpers;

typedef struct {
    const Job *job;
    ShipmentOptions options;
    LIST(ShippedVariant) variants; /* the specialized ones last */
    const Image *timer;            /* NULL for the host device */
    const Image *portable_timer;
    int least_cuda; /* as gs_library has it */
    Helpers helpers;
    bool has_python_init;
    Shapes shapes; /* only for a wheel */
    Pairs files;   /* digests of all the sources, by path */
    Arena arena;
} Shipment;

typedef LIST(Shipment) Shipments;

/* What becomes one library. Its shipments have the same options. */
typedef struct {
    const char *name;
    Shipments shipments;
} Bundle;

static inline bool shipped_is_specialized(const ShippedVariant *shipped) {
    return shipped->ranked->general != NULL;
}

/* The size that its time is from. */
static inline Size shipped_size(const ShippedVariant *shipped) {
    return entry_size_of(shipped->entry, shipped->ranked);
}

static inline bool shipment_is_host(const Shipment *shipment) {
    return gpu_is_host(&shipment->variants.items[0].entry->gpu);
}

/* The job's own, as its first variant has them. */
static inline Arguments shipment_arguments(const Shipment *shipment) {
    return plan_own_arguments(&shipment->variants.items[0].variant.plan);
}

/* Those that share a public name, and so one function: a job, or the cases of a group. There are
 * none unless the shipment is the first of them. */
Shipments bundle_cases(const Bundle *bundle, const Shipment *first);

extern const Schema as_shipment_options;

/* The entries must be fresh, and outlive the shipment. Free it even if this fails. */
bool shipment_assemble(Shipment *shipment, const Job *job, Pool *pool, LockEntries entries,
                       ShipmentOptions options, Error *error);
/* NULL if it has none in that role. */
const Helper *shipment_helper(const Shipment *shipment, const char *role);
void shipment_free(Shipment *shipment);
