/* How alike two configurations are expected to perform: the kernel of the Gaussian process.
 *
 * It is exp(-sum of weight x distance), so any parameters may interact. Each axis has four
 * distances: how far apart two values are in its order, whether they differ at all, and whether
 * only one of them is ragged, or off. */
#pragma once

#include "search/axes.h"

enum { DISTANCES = 4, SIMILARITY_MAX_FIT = 112, SIMILARITY_WEIGHTS = DISTANCES * MAX_AXES + 1 };

typedef struct {
    Axes axes;
    float log_weight[SIMILARITY_WEIGHTS]; /* those of each axis, then the noise */
    float weight[SIMILARITY_WEIGHTS];
} Similarity;

void similarity_open(Similarity *similarity, Axes axes);
/* The factor that axis number `i` contributes, between two of its values. */
float similarity_factor(const Similarity *similarity, size_t i, size_t left, size_t right);
float similarity_between(const Similarity *similarity, const Config *left, const Config *right);
float similarity_noise(const Similarity *similarity);
/* Moves the weights toward those that best explain up to SIMILARITY_MAX_FIT standardised values. */
void similarity_fit(Similarity *similarity, const Config *const *configs, const float *values,
                    size_t count);
