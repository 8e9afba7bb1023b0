/* Every result ever measured, in one SQLite file. Several processes may use it at once. */
#pragma once

#include "model/entry.h"

#define STORE_FILE "results.db"

typedef struct Store Store;

typedef struct {
    Result result;
    Pairs extras;   /* digests of the files that only the compiler saw */
    int64_t checks; /* the revision of the checks that it went through */
} Stored;

/* Of a variant that passed in the search, and failed in the finals. */
typedef struct {
    Settings config;
    Status status;
    const char *message;
} Rejection;

typedef LIST(Rejection) Rejections;

/* The latest tuning of one job, on one GPU, at one size. */
typedef struct {
    const char *job;
    const char *gpu;
    Size size;
    Digest series; /* of its results */
    Hardware device;
    /* The finals set these. */
    Digest field; /* of the results that they chose from */
    const LockEntry *entry;
    Rejections rejections;
    double reference_ms;
    LIST(Counters) counters;  /* from `explain` */
    LIST(SizeRecord) records; /* only in the run that stands for a whole domain */
} Run;

typedef LIST(Run) Runs;

extern const Schema as_stored, as_run;

/* Makes the file if there is none. NULL on failure. */
Store *store_open(const char *path, Error *error);
void store_close(Store *store);

/* Sets `stored` to NULL if no result has this identity. */
bool store_find(Store *store, Digest key, const Stored **stored, Arena *arena, Error *error);
/* Queues a result for store_commit. A series is the results that are comparable with each other. */
void store_add(Store *store, Digest series, Settings config, Digest key, const Stored *stored);
/* Writes all that is queued, or nothing. */
bool store_commit(Store *store, Error *error);
/* A run's results, oldest first, with what its finals found against them. */
bool store_findings(Store *store, const Run *run, Findings *findings, Arena *arena, Error *error);

bool store_set_run(Store *store, const Run *run, Error *error);
/* The latest first. With no job, those of all. */
bool store_runs(Store *store, const char *job, Runs *runs, Arena *arena, Error *error);

/* The earlier runs at this one's size, and a few of the job's latest. */
bool store_recent_runs(Store *store, const Run *run, Runs *runs, Arena *arena, Error *error);
/* Adds what another store has and this one lacks, and counts the results added. */
bool store_merge(Store *store, const char *path, size_t *added, Error *error);
