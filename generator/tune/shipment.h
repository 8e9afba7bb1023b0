/* Turns lock entries back into the variants that were timed, for the emitter. */
#pragma once

#include "tune/variant.h"

typedef struct {
    size_t variants;    /* of each entry: 1, or more for an artefact that adapts */
    bool allow_rebuild; /* accept a binary that is not the one that was timed */
    bool cuda_source;
} ShipmentOptions;

/* The entries must be fresh. See emit/emit.h for what it gives. */
json_t *shipment_assemble(const Job *job, Pool *pool, const json_t *entries,
                          ShipmentOptions options, Error *error);
