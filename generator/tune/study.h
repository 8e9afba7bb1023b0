/* The tuning of one size: a search, then finals. */
#pragma once

#include "search/search.h"
#include "tune/drift.h"
#include "tune/gate.h"

enum { MOST_CONTENDERS = 30 }; /* for a place in the finals */

typedef struct Study Study;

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
    void (*observe)(const Study *study); /* called often */
} StudyOptions;

struct Study {
    Scheduler *scheduler;
    StudyOptions options;
    Place place;
    const Config *baseline; /* NULL if there is none that is valid at this size */
    Oracle oracle;
    Search search;
    Drift drift;
    size_t measured;
    size_t reused;
    size_t saved;   /* of the finished trials, those that a crash could no longer lose */
    uint64_t field; /* a sum over the results' identities, to recognise the same field again */
    bool in_finals;
    bool has_held_finals;
    Run run;
    Runs kindred;           /* other runs in the store, which can serve as priors */
    const LockEntry *entry; /* NULL if nothing passed, and for a shard */
    Arena arena;
};

/* Close it even if this fails. Finding nothing valid is no failure here. */
bool study_run(Study *study, Scheduler *scheduler, Size size, const StudyOptions *options,
               Error *error);
/* The same with no finals. */
bool study_search(Study *study, Scheduler *scheduler, Size size, const StudyOptions *options,
                  Error *error);
void study_close(Study *study);

/* The two halves, each in a file of its own. */
bool pipeline_run(Study *study, Error *error);
bool finals_run(Study *study, const LockEntry *locked, Error *error);
