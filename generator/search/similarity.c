#include "search/similarity.h"

#include "search/algebra.h"

#include <math.h>
#include <stdlib.h>

/* Each weight has a log-normal prior. Their total starts the same however many there are. */
#define PRIOR_TOTAL TUNE("TOTAL", 2.0f)
#define PRIOR_WIDTH TUNE("WIDTH", 1.2f)
#define PRIOR_NOISE TUNE("NOISE", 0.01f)
#define LEARNING_RATE 0.25f
enum { FIT_STEPS = 14 };

static float prior_of(const Similarity *similarity, size_t weight) {
    return logf(weight == 2 * similarity->count ? PRIOR_NOISE
                                                : PRIOR_TOTAL / (float)(similarity->count + 1) *
                                                      (weight % 2 ? TUNE("CAT", 0.5f) : 1));
}

static void set_weight(Similarity *similarity, size_t weight, float logarithm) {
    similarity->log_weight[weight] = fminf(fmaxf(logarithm, -7), 2.5f);
    similarity->weight[weight] = expf(similarity->log_weight[weight]);
}

static int by_number(const void *left, const void *right, void *values) {
    double a = json_number_value(json_array_get(values, *(const size_t *)left));
    double b = json_number_value(json_array_get(values, *(const size_t *)right));
    return a != b ? (a > b) - (a < b) : (*(const size_t *)left > *(const size_t *)right) * 2 - 1;
}

static float *positions_of(const Parameter *parameter) {
    float *position = memory_new(parameter->count, sizeof *position);
    size_t *order = memory_new(parameter->count, sizeof *order);
    for (size_t i = 0; i < parameter->count; i++)
        order[i] = i;
    qsort_r(order, parameter->count, sizeof *order, by_number, (void *)parameter->values);
    for (size_t i = 0; i < parameter->count; i++)
        position[order[i]] = (float)i / (float)(parameter->count - 1);
    free(order);
    return position;
}

void similarity_open(Similarity *similarity, const Parameters *parameters) {
    *similarity = (Similarity){0};
    for (size_t i = 0; i < parameters->count; i++)
        if (parameters->items[i].count > 1) {
            similarity->parameter[similarity->count] = (uint8_t)i;
            similarity->position[similarity->count++] = positions_of(&parameters->items[i]);
        }
    for (size_t weight = 0; weight <= 2 * similarity->count; weight++)
        set_weight(similarity, weight, prior_of(similarity, weight));
}

void similarity_close(Similarity *similarity) {
    for (size_t i = 0; i < similarity->count; i++)
        free(similarity->position[i]);
}

static float apart(const Similarity *similarity, size_t i, size_t left, size_t right) {
    return fabsf(similarity->position[i][left] - similarity->position[i][right]);
}

float similarity_term(const Similarity *similarity, size_t i, size_t left, size_t right) {
    return similarity->weight[2 * i] * apart(similarity, i, left, right) +
           similarity->weight[2 * i + 1] * (float)(left != right);
}

float similarity_between(const Similarity *similarity, const Config *left, const Config *right) {
    float exponent = 0;
    for (size_t i = 0; i < similarity->count; i++)
        exponent += similarity_term(similarity, i, left->index[similarity->parameter[i]],
                                    right->index[similarity->parameter[i]]);
    return expf(-exponent);
}

float similarity_noise(const Similarity *similarity) {
    return similarity->weight[2 * similarity->count];
}

typedef struct {
    float kernel[SIMILARITY_MAX_FIT][SIMILARITY_MAX_FIT];
    float lower[SIMILARITY_MAX_FIT][SIMILARITY_MAX_FIT];
    float root[SIMILARITY_MAX_FIT]
              [SIMILARITY_MAX_FIT]; /* row i is column i of the factor's inverse */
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
                gradient[2 * similarity->count] += pull / 2;
            for (size_t k = 0; k < similarity->count && i != j; k++) {
                size_t left = configs[i]->index[similarity->parameter[k]];
                size_t right = configs[j]->index[similarity->parameter[k]];
                gradient[2 * k] -= pull * work->kernel[i][j] * apart(similarity, k, left, right);
                gradient[2 * k + 1] -= pull * work->kernel[i][j] * (float)(left != right);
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
        for (size_t i = 0; i <= 2 * similarity->count; i++) {
            float from_prior =
                (similarity->log_weight[i] - prior_of(similarity, i)) / (PRIOR_WIDTH * PRIOR_WIDTH);
            float slope = gradient[i] * similarity->weight[i] - from_prior;
            scale[i] += slope * slope; /* AdaGrad */
            set_weight(similarity, i,
                       similarity->log_weight[i] +
                           2 * LEARNING_RATE * slope / sqrtf(scale[i] + 0.25f));
        }
    }
    free(work);
}
