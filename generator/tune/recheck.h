/* What becomes of a lock entry from an earlier run. */
#pragma once

#include "tune/selection.h"

typedef enum {
    ENTRY_STALE,     /* or missing */
    ENTRY_UNCHECKED, /* it has not passed the gate as that is now */
    ENTRY_DOUBTED,   /* it compiles to other binaries, or a variant of it has since been wrong */
    ENTRY_SOUND,
} EntryState;

/* `entry` may be NULL. A line that moved under an assert, or a flag from the environment, changes a
 * binary and makes nothing stale; with `allows_rebuild` that is no cause for doubt. */
bool recheck_state(Gate *gate, const LockEntry *entry, bool allows_rebuild, EntryState *state,
                   Error *error);

/* Puts the variants of a fresh entry through the gate again, and selects them less any runner-up
 * that fails. It selects none if the winner or a reserve fails, so that a search is needed. */
bool recheck_select(Gate *gate, const LockEntry *entry, Selection *selection, Error *error);
