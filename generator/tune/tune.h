/* From one of a job's keys, which is a listed size or the whole domain, to its lock entry. */
#pragma once

#include "tune/size_tuner.h"

typedef struct {
    const LockEntry *entry; /* NULL if nothing passed, and for a shard */
    bool was_searched;
    bool was_rechecked;
    SizeTuner size_tuner; /* of a domain, only the totals of all its searches */
} Tuned;

typedef struct {
    bool only_lacking;   /* an entry that stands is kept, with no search */
    bool allows_rebuild; /* also one whose binaries this compiler does not make again */
} Reuse;

/* Close it even if this fails. Finding nothing valid at a listed size is no failure here. */
bool tune_key(Tuned *tuned, Size key, const TuningOptions *options, Reuse reuse, Error *error);
void tuned_close(Tuned *tuned);
