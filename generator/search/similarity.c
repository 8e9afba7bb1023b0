#include "search/similarity.h"

#include "search/algebra.h"

#include <math.h>
#include <stdlib.h>

/* Each weight has a log-normal prior. Their total starts the same however many there are. */
#define PRIOR_TOTAL 0.9f
#define PRIOR_WIDTH 1.4f
#define PRIOR_NOISE 0.03f
#define LEARNING_RATE 0.5f
enum { FIT_STEPS = 14 };

static size_t noise_weight(const Similarity *similarity) {
    return DISTANCES * similarity->axes.count;
}

static float prior_of(const Similarity *similarity, size_t weight) {
    static const float shares[DISTANCES] = {1, 0.15f, 0.5f, 0.5f};
    return logf(weight == noise_weight(similarity)
                    ? PRIOR_NOISE
                    : PRIOR_TOTAL / (float)(similarity->axes.count + 1) *
                          shares[weight % DISTANCES]);
}

static void set_weight(Similarity *similarity, size_t weight, float logarithm) {
    similarity->log_weight[weight] = fminf(fmaxf(logarithm, -7), 2.5f);
    similarity->weight[weight] = expf(similarity->log_weight[weight]);
}

void similarity_open(Similarity *similarity, Axes axes) {
    *similarity = (Similarity){axes};
    for (size_t weight = 0; weight <= noise_weight(similarity); weight++)
        set_weight(similarity, weight, prior_of(similarity, weight));
}

static inline void find_distances(const Similarity *similarity, size_t i, size_t left, size_t right,
                                  float distances[DISTANCES]) {
    const Traits *traits = similarity->axes.items[i].traits;
    float gap = fabsf(traits[left].position - traits[right].position);
    distances[0] = (gap + gap * gap) / 2; /* between a rough trend and a smooth one */
    distances[1] = (float)(gap > 0);
    distances[2] = fabsf(traits[left].ragged - traits[right].ragged);
    distances[3] = fabsf(traits[left].off - traits[right].off);
}

static inline float exponent_of(const Similarity *similarity, size_t i, size_t left, size_t right) {
    float distances[DISTANCES];
    const float *weights = &similarity->weight[DISTANCES * i];
    find_distances(similarity, i, left, right, distances);
    return weights[0] * distances[0] + weights[1] * distances[1] + weights[2] * distances[2] +
           weights[3] * distances[3];
}

float similarity_factor(const Similarity *similarity, size_t i, size_t left, size_t right) {
    return expf(-exponent_of(similarity, i, left, right));
}

float similarity_between(const Similarity *similarity, const Config *left, const Config *right) {
    float exponent = 0;
    for (size_t i = 0; i < similarity->axes.count; i++)
        exponent += exponent_of(similarity, i, axis_index(&similarity->axes.items[i], left),
                                axis_index(&similarity->axes.items[i], right));
    return expf(-exponent);
}

float similarity_noise(const Similarity *similarity) {
    return similarity->weight[noise_weight(similarity)];
}

typedef struct {
    float kernel[SIMILARITY_MAX_FIT][SIMILARITY_MAX_FIT];
    float lower[SIMILARITY_MAX_FIT][SIMILARITY_MAX_FIT];
    float root[SIMILARITY_MAX_FIT][SIMILARITY_MAX_FIT]; /* the factor's inverse, transposed */
    float whitened[SIMILARITY_MAX_FIT];
    float alpha[SIMILARITY_MAX_FIT]; /* the kernel's inverse times the values */
} Workspace;

static void factor(Workspace *work, const Similarity *similarity, const Config *const *configs,
                   const float *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < i; j++)
            work->lower[i][j] = work->kernel[i][j] =
                similarity_between(similarity, configs[i], configs[j]);
        cholesky_extend(work->lower[0], SIMILARITY_MAX_FIT, i, 1 + similarity_noise(similarity));
        work->whitened[i] =
            (values[i] - dot(work->lower[i], work->whitened, i)) / work->lower[i][i];
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i; j < count; j++)
            work->root[i][j] =
                ((float)(i == j) - dot(&work->lower[j][i], &work->root[i][i], j - i)) /
                work->lower[j][j];
        work->alpha[i] = dot(&work->root[i][i], &work->whitened[i], count - i);
    }
}

/* Of the log marginal likelihood, with the signal's variance at its best, by the log weights. */
static void find_gradient(const Workspace *work, const Similarity *similarity,
                          const Config *const *configs, size_t count, float *gradient) {
    float precision = (float)count / fmaxf(dot(work->whitened, work->whitened, count), 1e-6f);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j <= i; j++) {
            float pull = precision * work->alpha[i] * work->alpha[j] -
                         dot(&work->root[i][i], &work->root[j][i], count - i);
            if (i == j)
                gradient[noise_weight(similarity)] += pull / 2;
            for (size_t k = 0; k < similarity->axes.count && i != j; k++) {
                float distances[DISTANCES];
                find_distances(similarity, k, axis_index(&similarity->axes.items[k], configs[i]),
                               axis_index(&similarity->axes.items[k], configs[j]), distances);
                for (size_t kind = 0; kind < DISTANCES; kind++)
                    gradient[DISTANCES * k + kind] -= pull * work->kernel[i][j] * distances[kind];
            }
        }
}

void similarity_fit(Similarity *similarity, const Config *const *configs, const float *values,
                    size_t count) {
    Workspace *work = memory_new(1, sizeof *work);
    float scale[COUNT_OF(similarity->weight)] = {0};
    for (int step = 0; step < FIT_STEPS; step++) {
        float gradient[COUNT_OF(similarity->weight)] = {0};
        factor(work, similarity, configs, values, count);
        find_gradient(work, similarity, configs, count, gradient);
        for (size_t i = 0; i <= noise_weight(similarity); i++) {
            float from_prior =
                (similarity->log_weight[i] - prior_of(similarity, i)) / (PRIOR_WIDTH * PRIOR_WIDTH);
            float slope = gradient[i] * similarity->weight[i] - from_prior;
            scale[i] += slope * slope; /* AdaGrad */
            set_weight(similarity, i,
                       similarity->log_weight[i] + LEARNING_RATE * slope / sqrtf(scale[i] + 0.25f));
        }
    }
    free(work);
}
