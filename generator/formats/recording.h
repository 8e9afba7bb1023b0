/* A table of configurations and their results. The files beside this one read and write it. */
#pragma once

#include "model/result.h"

enum { RECORDING_MAX_ROWS = 2000000 };

typedef struct {
    Parameters parameters;
    Config *configs;
    Result *results;
    size_t count;

    DigestMap positions; /* from a parameter and a value to the value's position plus 1 */
    DigestMap rows;      /* from a configuration to its position plus 1 */
    Arena arena;
} Recording;

/* Every row must have the same parameters, and no configuration may come twice. */
bool recording_add(Recording *recording, Settings config, Result result, Error *error);
/* Sorts each parameter's values, so that the order of the rows has no effect on a search. */
void recording_finish(Recording *recording);
void recording_free(Recording *recording);
/* They borrow from the recording. */
Findings recording_findings(const Recording *recording, Arena *arena);
/* NULL if there is no such row. */
const Result *recording_find(const Recording *recording, const Config *config);
