/* One job, with all that the command line puts around it. */
#pragma once

#include "cli/options.h"
#include "script/script.h"

typedef struct {
    const Options *options;
    Script *script;
    const Job *job;
    Pool *pool;
    const char *lock_path;
    LockEntries lock;
    const char *folder;   /* of the artefact and the report */
    LockEntries shipped;  /* those that go into the artefact */
    Pairs shipped_files;  /* digests of its sources, once it is made */
    const char *way_back; /* likewise, for a captured kernel: how its program calls it */
    bool is_host;
    double start;
    Arena arena;
} Invocation;

/* Loads one of the jobs that a script returns. Close it even if this fails. */
bool invocation_open(Invocation *self, const Options *options, const char *path, size_t member,
                     Pool *pool, Error *error);
void invocation_close(Invocation *self);
bool invocation_read_lock(Invocation *self, Error *error);

/* The lock's entries for this job's sizes and this kind of device, in the order of the sizes. */
LockEntries invocation_entries(Invocation *self);
/* Fails with an ERROR_CHECK that names what changed. */
bool invocation_require_fresh(Invocation *self, const LockEntry *entry, Error *error);
/* Likewise, if a fresh entry must go through the gate again. */
bool invocation_require_checked(Invocation *self, const LockEntry *entry, Error *error);
/* Both of those; but --allow-rebuild lets an artefact hold an entry that is only fresh. */
bool invocation_require_shippable(Invocation *self, const LockEntry *entry, Error *error);
/* Fails unless the entries cover every size. */
bool invocation_require_sizes(Invocation *self, LockEntries entries, Error *error);
/* The entries, if all may ship and they cover every size. */
bool invocation_fresh_entries(Invocation *self, LockEntries *entries, Error *error);

/* `store` is a file name within --out. */
bool invocation_open_tuner(Invocation *self, Tuner *tuner, DeviceChoice devices, const char *store,
                           Error *error);
/* `gridsmith tune` with the options that decide what this job's variants are, for a shell. */
const char *invocation_tune_command(Invocation *self);
/* Parses --shard into an index from 0, and a count that is 0 without the option. */
bool invocation_shard(const Invocation *self, size_t *index, size_t *count, Error *error);
