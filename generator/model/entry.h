/* A lock entry: the outcome of the finals for one job, GPU and size. See docs/formats.md. */
#pragma once

#include "model/job.h"

typedef LIST(Digest) Digests;

typedef struct {
    Settings config;
    double time_ms;
    double spread_ms;
    int64_t samples;
    double energy_mj;
    double score;     /* only for an objective in Lua */
    double registers; /* these three as in a Result */
    double local_bytes;
    double occupancy;
    Digests cubins;
    Digest plan;  /* of the recorded plan */
    Size size;    /* that the time is from, if not the entry's */
    Size checked; /* the largest value of each size at which it was checked */
    Size limit;   /* on some sizes, because it failed beyond them */
} Ranked;

typedef LIST(Ranked) Ranking;

/* What an entry was tuned from, besides files. None of it depends on the machine. */
typedef struct {
    Digest set;
    Digest options;
    Digest arguments;
    Digest launch;
    Digest accepts;
    Digest reference;
    Digest method;
} Inputs;

typedef struct {
    const char *job;
    Gpu gpu;
    Size size;
    Objective objective;
    Ranked winner;
    const Ranked *baseline; /* may be NULL */
    Ranking runners_up;
    Ranking
        reserves; /* tried in turn where the winner cannot serve; with it, a domain's variants */
    const Dispatch *dispatch; /* only for a domain, whose one entry stands for all its sizes */
    double rival_ms;          /* 0 if the job has no rival */
    const char *compiler;     /* its name and version */
    Pairs files;              /* digests, by path from the script */
    Inputs inputs;
} LockEntry;

typedef LIST(LockEntry) LockEntries;

extern const Schema as_ranked, as_inputs, as_lock_entry;

/* NULL if there is no such entry. A domain's is found by a size that has no names. */
const LockEntry *entries_find(LockEntries entries, const char *job, const char *gpu, Size size);

/* It replaces any for the same job, GPU and size. */
void entries_put(LockEntries *entries, const LockEntry *entry, Arena *arena);

static inline Size entry_key(const LockEntry *entry) {
    return entry->dispatch ? (Size){0} : entry->size;
}

static inline Place entry_place(const LockEntry *entry) {
    return (Place){entry->size, &entry->gpu};
}
