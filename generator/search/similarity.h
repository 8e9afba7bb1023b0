/* How alike two configurations are expected to perform: the kernel of the Gaussian process.
 *
 * It is exp(-sum of weight x distance). Each parameter has three distances: how far apart the two
 * values are in its order, whether they differ at all, and whether only one of them is ragged. */
#pragma once

#include "model/config.h"

enum {
    DISTANCES = 3,
    SIMILARITY_MAX_FIT = 112,
    SIMILARITY_WEIGHTS = DISTANCES * MAX_PARAMETERS + 1
};

typedef struct {
    float position; /* in the parameter's order, from 0 to 1 */
    float ragged;   /* see value_is_ragged */
} Traits;

typedef struct {
    size_t count; /* parameters with more than one value */
    uint8_t parameter[MAX_PARAMETERS];
    size_t values[MAX_PARAMETERS];
    Traits *traits[MAX_PARAMETERS];
    float log_weight[SIMILARITY_WEIGHTS]; /* those of each parameter, then the noise */
    float weight[SIMILARITY_WEIGHTS];
} Similarity;

/* An integer above 16 that is no power of two. Warps, cache lines and banks all come in powers of
 * two, so such values often behave alike, whatever the parameter means. */
bool value_is_ragged(Value value);

void similarity_open(Similarity *similarity, const Parameters *parameters);
void similarity_close(Similarity *similarity);
/* The factor that parameter number `i` of the similarity contributes, between two of its values. */
float similarity_factor(const Similarity *similarity, size_t i, size_t left, size_t right);
float similarity_between(const Similarity *similarity, const Config *left, const Config *right);
float similarity_noise(const Similarity *similarity);
/* Moves the weights toward those that best explain up to SIMILARITY_MAX_FIT standardised values. */
void similarity_fit(Similarity *similarity, const Config *const *configs, const float *values,
                    size_t count);
