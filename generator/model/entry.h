/* A lock entry: the outcome of the finals for one job, GPU and size. See docs/formats.md. */
#pragma once

#include "model/checks.h"
#include "model/dispatch.h"
#include "model/questions.h"

typedef LIST(Digest) Digests;

/* What a variant was checked over, and so may serve. It is empty for a job without `accepts`. */
typedef struct {
    Size checked;  /* the largest value of each size at which it passed */
    Size least;    /* the smallest value of each size that it serves */
    Size limit;    /* the largest */
    Size lengths;  /* the most elements of each buffer, by the buffer's name */
    bool narrowed; /* it failed at some size, so it serves less than it was tried at */
} Range;

/* How many times longer a variant takes without one kind of specialization. */
typedef struct {
    const char *name;
    double factor;
} Gain;

typedef LIST(Gain) Gains;

/* Besides the dense ones. */
typedef struct {
    int64_t bytes;     /* of which each must be a multiple; 0 if there are none */
    bool may_be_short; /* less than the dense one */
    bool may_be_zero;
} ServedStrides;

typedef struct Ranked {
    Settings config;
    double time_ms;
    double spread_ms;
    int64_t samples;
    double energy_mj;
    double score;     /* only for an objective in Lua */
    double registers; /* these four as in a Result */
    double local_bytes;
    double occupancy;
    double host_ms;
    Digests cubins;
    Digests ptx; /* that passed the gate too; none if it has no PTX to ship */
    Digest plan; /* of the recorded plan */
    ServedStrides strides;
    Size size; /* that the time is from, if not the entry's */
    Range range;
    /* Only a specialized variant has these. */
    Strings specialized;        /* the kinds */
    const char *specialization; /* their forms, as text */
    double plain_ms;            /* of the best with none, timed beside it */
    Gains gains;
    const struct Ranked *general; /* the next to try, for a call that this one does not cover */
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

/* The gate that an entry's variants passed. An entry from before the gate has revision 0. */
typedef struct {
    int64_t revision;
    Digest inputs; /* what the script says about checking */
    Pairs skipped; /* for each check that was not made in full, why not */
} Checks;

typedef struct {
    const char *job;
    Gpu gpu;
    Size size;
    Objective objective;
    Ranked winner;
    const Ranked *baseline; /* may be NULL */
    Ranking runners_up;
    Ranking reserves; /* the others that a call may go to: by the rule, or if the winner cannot
                         serve it */
    const Dispatch *dispatch; /* only for a domain, whose one entry stands for all its sizes */
    double rival_ms;          /* 0 if the job has no rival */
    const char *compiler;     /* its name and version */
    Pairs files;              /* digests, by path from the script */
    Inputs inputs;
    Digest scores; /* of what an objective that is a function gives */
    Checks checks;
    Pairs left_out; /* for a kind of specialization, why it could not be applied in full */
} LockEntry;

typedef LIST(LockEntry) LockEntries;

extern const Schema as_served_strides, as_range, as_gains, as_ranked, as_inputs, as_checks,
    as_lock_entry;

bool range_contains(const Range *range, Size size);
bool range_is_one_size(const Range *range);
/* All that an artefact may hold, the winner first. */
Ranking entry_variants(const LockEntry *entry, Arena *arena);

/* Those that every artefact holds: the winner, the reserves, and their general variants. */
Ranking entry_needed_variants(const LockEntry *entry, Arena *arena);

/* The last of its general variants, which is not specialized. */
const Ranked *ranked_plain(const Ranked *ranked);
/* What specializing gained, in all and by each kind, as a sentence with no full stop. */
const char *ranked_gain_text(const Ranked *ranked, Arena *arena);
/* False if the script no longer has its configuration. */
bool ranked_config(const Job *job, const Ranked *ranked, Config *config);

/* NULL if there is no such entry. A domain's is found by a size that has no names. */
const LockEntry *entries_find(LockEntries entries, const char *job, const char *gpu, Size size);

/* It replaces any for the same job, GPU and size. */
void entries_put(LockEntries *entries, const LockEntry *entry, Arena *arena);

static inline Size entry_key(const LockEntry *entry) {
    return entry->dispatch ? (Size){0} : entry->size;
}

/* The size that a variant's time is from. */
static inline Size entry_size_of(const LockEntry *entry, const Ranked *ranked) {
    return ranked->size.count ? ranked->size : entry->size;
}

static inline Place entry_place(const LockEntry *entry) {
    return (Place){entry->size, &entry->gpu,
                   text_starts_with(entry->compiler, "nvcc") ? COMPILER_NVCC : COMPILER_NVRTC};
}

/* Where a variant's plan is recorded. A specialized one depends on its own size. */
static inline Place entry_place_of(const LockEntry *entry, const Ranked *ranked) {
    Place place = entry_place(entry);
    place.size = ranked->specialization ? entry_size_of(entry, ranked) : place.size;
    return place;
}
