#include "search/surrogate.h"

#include "search/algebra.h"

#include <stdlib.h>
#include <string.h>

#define BOLDNESS 1.5f /* weights fitted to few results make the model surer than it should be */
enum { TILE = SURROGATE_TILE };

Surrogate *surrogate_new(const Parameters *parameters) {
    Surrogate *surrogate = memory_new(1, sizeof *surrogate);
    similarity_open(&surrogate->similarity, parameters);
    return surrogate;
}

void surrogate_free(Surrogate *surrogate) {
    if (surrogate)
        similarity_close(&surrogate->similarity);
    free(surrogate);
}

int trial_compare(const Trial *left, const Trial *right) {
    int left_class = left->finished ? left->result.status != STATUS_OK : 2;
    int right_class = right->finished ? right->result.status != STATUS_OK : 2;
    if (left_class || right_class)
        return left_class - right_class;
    return (left->result.score > right->result.score) - (left->result.score < right->result.score);
}

/* Tukey's approximation to the inverse of the normal distribution. */
static float normal_score(float fraction) {
    return 4.91f * (powf(fraction, 0.14f) - powf(1 - fraction, 0.14f));
}

/* Ranks, not times: one disastrous variant then cannot flatten the differences that matter. */
static void score_ranks(const Trial *const *trials, size_t count, float *values) {
    float finished = 0;
    for (size_t i = 0; i < count; i++)
        finished += (float)trials[i]->finished;
    for (size_t i = 0; i < count; i++) {
        float rank = 0;
        for (size_t j = 0; j < count && trials[i]->finished; j++) {
            int order = trial_compare(trials[j], trials[i]);
            rank += order < 0 ? 1 : order == 0 ? 0.5f : 0;
        }
        values[i] = trials[i]->finished ? normal_score(rank / finished) : 0;
    }
}

void surrogate_restart(Surrogate *surrogate, const Trial *const *trials, size_t count) {
    const Config *configs[SIMILARITY_MAX_FIT];
    float values[SIMILARITY_MAX_FIT];
    for (size_t i = 0; i < count; i++)
        configs[i] = &trials[i]->config;
    score_ranks(trials, count, values);
    similarity_fit(&surrogate->similarity, configs, values, count);
    surrogate->trial_count = surrogate->candidate_count = 0;
}

void surrogate_add_trial(Surrogate *surrogate, const Trial *trial) {
    size_t row = surrogate->trial_count++;
    surrogate->trials[row] = trial;
    surrogate->solved[row] = 0;
    for (size_t j = 0; j < row; j++)
        surrogate->lower[row][j] = similarity_between(&surrogate->similarity, &trial->config,
                                                      &surrogate->trials[j]->config);
    cholesky_extend(surrogate->lower[0], SURROGATE_MAX_TRIALS, row,
                    1 + similarity_noise(&surrogate->similarity));
}

void surrogate_add_candidate(Surrogate *surrogate, const Config *config) {
    if (surrogate->candidate_count == SURROGATE_MAX_CANDIDATES)
        return;
    for (size_t i = 0; i < surrogate->similarity.count; i++)
        surrogate->columns[i][surrogate->candidate_count] =
            config->index[surrogate->similarity.parameter[i]];
    surrogate->explained[surrogate->candidate_count] = 0;
    surrogate->candidates[surrogate->candidate_count++] = *config;
}

/* Sums the first `rows` rows of a tile, each times its factor. */
__attribute__((target_clones("avx2", "default"))) static void
combine(const Tile *tile, const float *factors, size_t rows, float *sums) {
    typedef float Eight __attribute__((vector_size(32), aligned(4), may_alias));
    Eight lanes[TILE / 8] = {0};
    for (size_t row = 0; row < rows; row++)
#pragma GCC unroll 4
        for (size_t i = 0; i < TILE / 8; i++)
            lanes[i] += factors[row] * ((const Eight *)tile->whitened[row])[i];
    memcpy(sums, lanes, sizeof lanes);
}

/* Multiplies in one parameter's part of the similarity between a value and some candidates. It is
 * looked up, unless there are so many values that a table would cost more than it saves. */
static void apply_parameter(const Similarity *similarity, size_t i, size_t own,
                            const uint16_t *column, size_t count, float *products) {
    float factors[SURROGATE_MAX_CANDIDATES];
    if (similarity->values[i] >= count) {
        for (size_t k = 0; k < count; k++)
            products[k] *= similarity_factor(similarity, i, own, column[k]);
        return;
    }
    for (size_t value = 0; value < similarity->values[i]; value++)
        factors[value] = similarity_factor(similarity, i, own, value);
#pragma GCC unroll 4
    for (size_t k = 0; k < count; k++)
        products[k] *= factors[column[k]];
}

/* Starts a row's new entries as plain similarities. */
static void start_row(Surrogate *surrogate, size_t row) {
    const Similarity *similarity = &surrogate->similarity;
    const Config *own = &surrogate->trials[row]->config;
    size_t first = surrogate->solved[row];
    size_t count = surrogate->candidate_count - first;
    float products[SURROGATE_MAX_CANDIDATES];
    for (size_t k = 0; k < count; k++)
        products[k] = 1;
    for (size_t i = 0; i < similarity->count && count; i++)
        apply_parameter(similarity, i, own->index[similarity->parameter[i]],
                        &surrogate->columns[i][first], count, products);
    for (size_t k = 0; k < count; k++)
        surrogate->tiles[(first + k) / TILE].whitened[row][(first + k) % TILE] = products[k];
}

static void solve_tile(Surrogate *surrogate, size_t row, size_t first, size_t end) {
    Tile *tile = &surrogate->tiles[first / TILE];
    float known[TILE];
    float *entries = tile->whitened[row];
    float scale = 1 / surrogate->lower[row][row];
    combine(tile, surrogate->lower[row], row, known);
    for (size_t i = GREATER(first, surrogate->solved[row]) - first; i < end - first; i++) {
        entries[i] = (entries[i] - known[i]) * scale;
        surrogate->explained[first + i] += entries[i] * entries[i];
    }
    surrogate->solved[row] = end;
}

static float expected_improvement(float margin, float deviation) {
    float z = margin / deviation;
    if (z < -3) /* the tail's asymptote, which is cheaper and does not cancel to noise */
        return deviation * 0.3f * expf(-z * z / 2) / (z * z);
    return deviation * (z * 0.5f * erfcf(-z * (float)M_SQRT1_2) + 0.39894228f * expf(-z * z / 2));
}

void surrogate_predict(Surrogate *surrogate) {
    size_t count = surrogate->trial_count;
    float values[SURROGATE_MAX_TRIALS];
    float surprise[SURROGATE_MAX_TRIALS];
    float best = 0;
    float finished = 0;
    score_ranks(surrogate->trials, count, values);
    for (size_t i = 0; i < count; i++) {
        float expected = dot(surrogate->lower[i], surprise, i);
        surprise[i] =
            surrogate->trials[i]->finished ? (values[i] - expected) / surrogate->lower[i][i] : 0;
        best = fminf(best, surrogate->trials[i]->finished ? values[i] : expected);
        finished += (float)surrogate->trials[i]->finished;
        start_row(surrogate, i);
    }
    float variance = (dot(surprise, surprise, count) + 1) / (finished + 1) * BOLDNESS;
    for (size_t first = 0; first < surrogate->candidate_count; first += TILE) {
        size_t end = LESSER(first + TILE, surrogate->candidate_count);
        float mean[TILE];
        for (size_t row = 0; row < count; row++)
            if (surrogate->solved[row] < end)
                solve_tile(surrogate, row, first, end);
        combine(&surrogate->tiles[first / TILE], surprise, count, mean);
        for (size_t i = first; i < end; i++)
            surrogate->gain[i] =
                expected_improvement(best - mean[i - first],
                                     sqrtf(variance * fmaxf(1 - surrogate->explained[i], 1e-4f)));
    }
}
