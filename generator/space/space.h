/* The valid configurations of a job: counting, listing, sampling and neighbours. */
#pragma once

#include "base/random.h"
#include "space/rules.h"

typedef struct Space Space;

/* How long counting may take before an estimate will do: about half a second for each unit. */
typedef enum { EFFORT_TUNING = 1, EFFORT_COUNTING = 16 } Effort;

/* NULL on failure. An empty space is an ERROR_CHECK that names the constraint to blame. */
Space *space_new(const Parameters *parameters, Constraints constraints, Effort effort,
                 Error *error);
/* The rows must be distinct. */
Space *space_from_rows(const Parameters *parameters, const Config *rows, size_t count);
void space_free(Space *space);
/* Keeps part `index`, from 0, of `count` parts that together make the whole. */
void space_shard(Space *space, size_t index, size_t count);
/* A constraint's error during any call below shows up here. */
bool space_check(const Space *space, Error *error);

const Parameters *space_parameters(const Space *space);
double space_count(const Space *space);
bool space_is_exact(const Space *space);
/* Whether space_at works. */
bool space_is_listed(const Space *space);
Config space_at(const Space *space, uint64_t rank);
/* Uniform if the space is listed. False if no configuration turned up. */
bool space_sample(Space *space, Random *random, Config *config);
bool space_contains(Space *space, const Config *config);
/* Those that differ in one parameter. Where a parameter has over `most` values, only steps of a
 * power of two are taken along it. The caller frees the items. */
Configs space_neighbours(Space *space, const Config *config, size_t most);
