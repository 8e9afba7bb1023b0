/* A Gaussian process over trials, which predicts the normal score of a configuration's rank.
 *
 * Trials and candidates are only ever appended, so each costs one new row or column. A trial whose
 * result is outstanding is believed to come out as predicted: it removes doubt around itself,
 * which keeps concurrent proposals apart. */
#pragma once

#include "search/search.h"
#include "search/similarity.h"

enum { SURROGATE_MAX_TRIALS = 256, SURROGATE_MAX_CANDIDATES = 6144, SURROGATE_TILE = 32 };

/* Candidates that are solved together: a row fits in registers, and all rows in the L1 cache. */
typedef struct {
    float whitened[SURROGATE_MAX_TRIALS][SURROGATE_TILE]; /* similarities to trials, over `lower` */
} Tile;

typedef struct {
    Similarity similarity;
    const Trial *trials[SURROGATE_MAX_TRIALS];
    size_t trial_count;
    float lower[SURROGATE_MAX_TRIALS][SURROGATE_MAX_TRIALS];

    Config candidates[SURROGATE_MAX_CANDIDATES];
    uint16_t columns[MAX_PARAMETERS][SURROGATE_MAX_CANDIDATES]; /* the same, by parameter */
    size_t candidate_count;
    size_t solved[SURROGATE_MAX_TRIALS]; /* how many candidates each row of the tiles covers */
    Tile tiles[SURROGATE_MAX_CANDIDATES / SURROGATE_TILE];
    float explained[SURROGATE_MAX_CANDIDATES]; /* of each one's variance */
    float gain[SURROGATE_MAX_CANDIDATES];      /* expected improvement */
} Surrogate;

Surrogate *surrogate_new(const Parameters *parameters);
void surrogate_free(Surrogate *surrogate);
/* Drops all trials and candidates, and learns the similarity from these finished trials. */
void surrogate_restart(Surrogate *surrogate, const Trial *const *trials, size_t count);
void surrogate_add_trial(Surrogate *surrogate, const Trial *trial);
void surrogate_add_candidate(Surrogate *surrogate, const Config *config);
/* Brings `gain` up to date. */
void surrogate_predict(Surrogate *surrogate);

/* Lower is better: a failure is worse than any result, and an outstanding trial comes last. */
int trial_compare(const Trial *left, const Trial *right);
