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

typedef struct Surrogate {
    Similarity similarity;
    Priors priors;
    float trust[MAX_PRIORS]; /* the weight of each in the process's mean */
    const Trial *trials[SURROGATE_MAX_TRIALS];
    size_t trial_count;
    float lower[SURROGATE_MAX_TRIALS][SURROGATE_MAX_TRIALS];
    float hearsay[MAX_PRIORS][SURROGATE_MAX_TRIALS]; /* what each prior says of them */
    float values[SURROGATE_MAX_TRIALS];              /* their scores, or what is expected */

    Config candidates[SURROGATE_MAX_CANDIDATES];
    uint16_t columns[MAX_AXES][SURROGATE_MAX_CANDIDATES]; /* the same, by axis */
    float forecasts[MAX_PRIORS][SURROGATE_MAX_CANDIDATES];
    size_t candidate_count;
    size_t solved[SURROGATE_MAX_TRIALS]; /* how many candidates each row of the tiles covers */
    Tile tiles[SURROGATE_MAX_CANDIDATES / SURROGATE_TILE];
    float explained[SURROGATE_MAX_CANDIDATES]; /* of each one's variance */
    float mean[SURROGATE_MAX_CANDIDATES];
    float deviation[SURROGATE_MAX_CANDIDATES];
    float best; /* of the finished trials' values */
    Arena arena;
} Surrogate;

Surrogate *surrogate_new(const Parameters *parameters, Priors priors);
void surrogate_free(Surrogate *surrogate);
/* Starts again with no candidates, learns the similarity, and takes in the trials, the best first.
 */
void surrogate_learn(Surrogate *surrogate, const Search *search);
void surrogate_add_trial(Surrogate *surrogate, const Trial *trial);
void surrogate_add_candidate(Surrogate *surrogate, const Config *config);
/* Brings `trust`, `values`, `best`, `mean` and `deviation` up to date. */
void surrogate_predict(Surrogate *surrogate);
/* By how much a candidate is expected to beat this value. */
float surrogate_gain(const Surrogate *surrogate, size_t candidate, float value);
