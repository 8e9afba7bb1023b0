/* What one step's kernel may take for granted under a specialization. */
#pragma once

#include "model/job.h"

/* The argument that tells a coarsened kernel how many blocks the script's grid has along its axis.
 */
#define FACTS_BLOCKS "gs_blocks"

/* A configuration at one size, before it is specialized. */
typedef struct {
    const Job *job;
    const Plan *plain;
    const Plan *record; /* only in a domain */
    Arena *arena;
} Planned;

/* A kind that is not safe is left out. `reason` then says why, unless it is NULL. */
bool facts_of_step(const Planned *planned, const Step *step, Specialization special,
                   KernelFacts *facts, const char **reason, Error *error);
bool facts_are_any(const KernelFacts *facts);
void facts_keep_common(KernelFacts *facts, const KernelFacts *other);
