/* Puts a lock entry that is still fresh through the gate again, with no search. */
#pragma once

#include "tune/gate.h"

/* Sets `renewed` to the entry as it now stands, less any runner-up that failed. It is NULL if the
 * winner or a reserve failed, so that a search is needed. */
bool recheck_entry(Gate *gate, const LockEntry *entry, const LockEntry **renewed, Arena *arena,
                   Error *error);
/* Whether a fresh entry's winner and reserves still compile to what was checked. A line that moved
 * under an assert, or a flag from the environment, changes a binary and makes nothing stale. */
bool recheck_binaries(Scheduler *scheduler, const LockEntry *entry, bool *are_same, Error *error);
