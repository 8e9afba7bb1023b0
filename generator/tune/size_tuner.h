/* The search at one size. */
#pragma once

#include "search/search.h"
#include "tune/drift.h"
#include "tune/gate.h"

enum { SHORTLIST_MOST = 30 }; /* trials that are timed again for a place in the finals */

typedef struct SizeTuner SizeTuner;

typedef struct {
    Gate *gate;
    const Strategy *strategy;
    Budget budget;
    uint64_t seed;
    size_t shard;  /* from 0 */
    size_t shards; /* 0 for the whole space, with finals */
    LockEntries lock;
    Priors priors;
    Configs hints;   /* to try first */
    bool only_hints; /* which must be valid and distinct, and are all timed with equal care */
    void (*observe)(const SizeTuner *size_tuner); /* called often */
} TuningOptions;

struct SizeTuner {
    Tuner *tuner;
    TuningOptions options;
    Place place;
    const Config *baseline; /* NULL if there is none that is valid at this size */
    Oracle oracle;
    Search search;
    Drift drift;
    size_t measured;
    size_t reused;
    size_t saved;   /* of the finished trials, those that a crash could no longer lose */
    uint64_t field; /* a sum over the results' identities, to recognise the same results again */
    double reference_ms; /* 0 until a variant has run */
    bool in_finals;
    Run run;
    Runs kindred; /* other runs in the store, which can serve as priors */
    Arena arena;
};

/* Close it even if this fails. Finding nothing valid is no failure here. */
bool size_tuner_search(SizeTuner *self, Size size, const TuningOptions *options, Error *error);
void size_tuner_close(SizeTuner *self);

/* Takes the search's trials through the compilers and the devices, until it is done. */
bool pipeline_run(SizeTuner *size_tuner, Error *error);
