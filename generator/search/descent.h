/* Finds the best way to specialize. It starts with a few likely ways on the best configurations. It
 * then changes one thing at a time, the configuration included, until nothing gains. It sees only
 * numbers, and measures each round as one batch. */
#pragma once

#include "model/config.h"

typedef struct {
    Config config;
    double score; /* infinite if it failed */
} Scored;

typedef struct {
    Configs plain; /* that may be specialized, the best first */
    SpecialForms forms;
    /* Sets a score for each. `best` is the one to beat, or NULL. */
    bool (*measure)(void *context, Configs batch, const Config *best, double *scores, Error *error);
    void *context;
    LIST(Scored) tried;
    Arena *arena;
} Descent;

/* `seed` is a likely start, or NULL. The descent may be run again with other forms. It ends after
 * the first round unless something there beats the best plain configuration. */
bool descent_begin(Descent *descent, const Config *seed, bool *gains, Error *error);
/* One further round. `gains` is cleared once there is no point in another. */
bool descent_step(Descent *descent, bool *gains, Error *error);

/* Infinite if it failed, or has not been tried. */
double descent_score(const Descent *descent, const Config *config);
/* Up to so many of the specialized ones that have these forms and beat the plain one, the best
 * first. */
Configs descent_best(const Descent *descent, size_t most);
/* For each of its kinds, how many times worse it scores without that one; 0 where that is unknown.
 */
bool descent_gains(Descent *descent, const Config *config, double gains[SPECIAL_KINDS],
                   Error *error);
