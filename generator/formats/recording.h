/* A table of configurations and their results, and the file formats that hold one. */
#pragma once

#include "model/config.h"
#include "model/result.h"

#include <stdio.h>

enum { RECORDING_MAX_ROWS = 2000000 };

typedef struct {
    Parameters parameters;
    Config *configs;
    Result *results;
    size_t count;

    json_t *values;    /* {name: [value]}, in the order of the parameters */
    json_t *positions; /* {name: {value as text: position}} */
    DigestMap rows;    /* from a configuration to its position plus 1 */
    Arena arena;
} Recording;

/* Reads CSV, T4 or a Kernel Tuner cache, by the file's extension and contents. */
bool recording_read(Recording *recording, const char *path, Error *error);
void recording_free(Recording *recording);
/* NULL if there is no such row. */
const Result *recording_find(const Recording *recording, const Config *config);

/* For readers. Every row must have the same parameters, and no configuration may come twice. */
bool recording_add(Recording *recording, const json_t *config, Result result, Error *error);
bool csv_read(Recording *recording, const char *text, const char *path, Error *error);
bool t4_read(Recording *recording, const json_t *document, Error *error);
/* Closes the brackets that an interrupted run of Kernel Tuner left open. NULL if it is no cache. */
json_t *tuner_cache_repair(const char *text);
bool tuner_cache_read(Recording *recording, const json_t *document, Error *error);

/* Both take results as store_series gives them. */
void csv_print(FILE *out, const Parameters *parameters, const json_t *results);
json_t *t4_document(const json_t *results, const char *objective);
