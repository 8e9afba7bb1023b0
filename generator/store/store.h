/* Every result ever measured, in one SQLite file. Several processes may use it at once. */
#pragma once

#include "base/json.h"

#define STORE_FILE "results.db"

typedef struct Store Store;

/* Makes the file if there is none. NULL on failure. */
Store *store_open(const char *path, Error *error);
void store_close(Store *store);

/* The result with this identity, as a new reference, or NULL. */
json_t *store_find(Store *store, Digest key);
/* Queues a result for store_commit. A series is the results that are comparable with each other. */
void store_add(Store *store, Digest series, const json_t *config, Digest key, const json_t *result);
/* Writes all that is queued, or nothing. */
bool store_commit(Store *store, Error *error);
/* A series' results, oldest first, each with its `config`. */
json_t *store_series(Store *store, const char *series);

/* A run is {job, gpu, size, series, ...}. The store keeps the latest for each job, GPU and size. */
bool store_set_run(Store *store, const json_t *run, Error *error);
json_t *store_runs(Store *store, const char *job);

/* Adds what another store has and this one lacks, and counts the results added. */
bool store_merge(Store *store, const char *path, size_t *added, Error *error);
