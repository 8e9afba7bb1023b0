/* The tuning of one size: a search, then finals. */
#pragma once

#include "search/search.h"
#include "tune/drift.h"
#include "tune/setup.h"

typedef struct Tuning Tuning;

typedef struct {
    const Strategy *strategy;
    Budget budget;
    uint64_t seed;
    size_t shard;                          /* from 0 */
    size_t shards;                         /* 0 for the whole space, with finals */
    const json_t *lock;                    /* its entries */
    void (*observe)(const Tuning *tuning); /* called often */
} TuningOptions;

struct Tuning {
    Tuner *tuner;
    TuningOptions options;
    const json_t *size;
    const Config *baseline; /* NULL if there is none that is valid at this size */
    Setup setup;
    Search search;
    Drift drift;
    size_t measured;
    size_t reused;
    size_t saved;   /* of the finished trials, those that a crash could no longer lose */
    uint64_t field; /* a sum over the results' identities, to recognise the same field again */
    bool in_finals;
    json_t *run;   /* what the store keeps of this: see docs/formats.md */
    json_t *entry; /* for the lock file; NULL if nothing passed, and for a shard */
};

/* Close it even if this fails. Finding nothing valid is no failure here. */
bool tuning_run(Tuning *tuning, Tuner *tuner, const json_t *size, const TuningOptions *options,
                Error *error);
void tuning_close(Tuning *tuning);

/* The valid configurations at a place. */
Space *tuning_space(const Job *job, Place place, Effort effort, Error *error);
/* The configuration whose arguments the reference gets: the baseline, or else the first. */
Config tuning_anchor(const Job *job, Space *space);
/* A tuning's own part of --json. */
json_t *trials_to_json(const Search *search);

/* The two halves, each in a file of its own. */
bool schedule_search(Tuning *tuning, Error *error);
bool finals_run(Tuning *tuning, const json_t *locked, Error *error);
