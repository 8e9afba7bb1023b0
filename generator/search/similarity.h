/* How alike two configurations are expected to perform: the kernel of the Gaussian process.
 *
 * It is exp(-sum of weight x distance). Each parameter has two distances: how far apart the two
 * values are in its order, and whether they differ at all. */
#pragma once

#include "model/config.h"

enum { SIMILARITY_MAX_FIT = 112 };

typedef struct {
    size_t count; /* parameters with more than one value */
    uint8_t parameter[MAX_PARAMETERS];
    float *position[MAX_PARAMETERS];          /* of each value, from 0 to 1 */
    float log_weight[2 * MAX_PARAMETERS + 1]; /* two for each parameter, then the noise */
    float weight[2 * MAX_PARAMETERS + 1];
} Similarity;

void similarity_open(Similarity *similarity, const Parameters *parameters);
void similarity_close(Similarity *similarity);
/* What parameter number `i` of the similarity adds to the exponent, between two of its values. */
float similarity_term(const Similarity *similarity, size_t i, size_t left, size_t right);
float similarity_between(const Similarity *similarity, const Config *left, const Config *right);
float similarity_noise(const Similarity *similarity);
/* Moves the weights toward those that best explain up to SIMILARITY_MAX_FIT standardised values. */
void similarity_fit(Similarity *similarity, const Config *const *configs, const float *values,
                    size_t count);
