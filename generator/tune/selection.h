/* The candidates that a lock entry will hold. The finals select them for a listed size, the domain
 * tuner for a domain, and a recheck from an earlier entry. */
#pragma once

#include "tune/gate.h"

typedef struct {
    CandidateSet candidates;
    Candidates ranking; /* the winner, and then the runners-up; none if nothing passed */
    Candidates reserves;
    const Ranked *baseline;   /* which is compared with and never ships; may be NULL */
    const Dispatch *dispatch; /* may be NULL */
    double rival_ms;
    Pairs left_out; /* as in a lock entry */
} Selection;

void selection_free(Selection *selection);

/* The one place where an entry is built. All the candidates must have passed the gate. The entry
 * lives in the arena, and is NULL on failure. */
const LockEntry *selection_to_entry(const Selection *selection, const Gate *gate, Arena *arena,
                                    Error *error);
