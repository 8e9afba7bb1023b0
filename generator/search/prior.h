/* What was measured elsewhere: on another GPU, at another size, or with an earlier kernel. Only the
 * order of its results is kept, so no time of it can pass for a measurement. */
#pragma once

#include "model/result.h"
#include "search/forest.h"

enum { MAX_PRIORS = 12, PRIOR_FAVOURITES = 16 };

typedef struct {
    const char *name;
    const Parameters *parameters; /* of the search */
    uint64_t shared;              /* a bit for each of those that it has too */
    Forest forest;
    Configs favourites; /* its best; they may not be valid here */
} Prior;

typedef LIST(Prior) Priors;

/* Fits a prior, unless there are MAX_PRIORS already or the findings say nothing of these
 * parameters. They may have others, and other values. */
bool priors_add(Priors *priors, const char *name, Findings findings, const Parameters *parameters,
                Arena *arena);
/* A normal score: below 0 is better than most. */
float prior_predict(const Prior *prior, const Config *config);
