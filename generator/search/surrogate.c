#include "search/surrogate.h"

#include "search/algebra.h"

#include <stdlib.h>
#include <string.h>

#define BOLDNESS 6.0f    /* weights fitted to few results make the model surer than it should be */
#define USUAL_TRUST 0.6f /* of all the priors together, before any result */
#define TRUST_WIDTH 0.5f
enum {
    TILE = SURROGATE_TILE,
    KEPT_TRIALS = 192, /* the rest is room for new ones */
    SWEEPS = 12,
};

Surrogate *surrogate_new(const Parameters *parameters, Priors priors) {
    Surrogate *surrogate = memory_new(1, sizeof *surrogate);
    similarity_open(&surrogate->similarity, axes_of(parameters, &surrogate->arena));
    surrogate->priors = priors;
    for (size_t i = 0; i < priors.count; i++)
        surrogate->trust[i] = USUAL_TRUST / (float)priors.count;
    return surrogate;
}

void surrogate_free(Surrogate *surrogate) {
    if (surrogate)
        arena_free(&surrogate->arena);
    free(surrogate);
}

/* Lower is better: a failure is worse than any result, and an outstanding trial comes last. */
static int trial_compare(const Trial *left, const Trial *right) {
    int left_class = left->finished ? left->result.status != STATUS_OK : 2;
    int right_class = right->finished ? right->result.status != STATUS_OK : 2;
    if (left_class || right_class)
        return left_class - right_class;
    return (left->result.score > right->result.score) - (left->result.score < right->result.score);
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

static void fit_similarity(Surrogate *surrogate, const Trial *const *trials, size_t count) {
    const Config *configs[SIMILARITY_MAX_FIT];
    float values[SIMILARITY_MAX_FIT];
    for (size_t i = 0; i < count; i++)
        configs[i] = &trials[i]->config;
    score_ranks(trials, count, values);
    EACH(prior, surrogate->priors) {
        float said[SIMILARITY_MAX_FIT];
        float mean = 0;
        for (size_t i = 0; i < count; i++)
            mean += (said[i] = prior_predict(prior, configs[i])) / (float)count;
        for (size_t i = 0; i < count; i++)
            values[i] -= surrogate->trust[POSITION(prior, surrogate->priors)] * (said[i] - mean);
    }
    similarity_fit(&surrogate->similarity, configs, values, count);
}

static int by_result(const void *left, const void *right) {
    const Trial *a = *(const Trial *const *)left;
    const Trial *b = *(const Trial *const *)right;
    int order = trial_compare(a, b);
    return order ? order : memcmp(&a->config, &b->config, sizeof a->config);
}

/* Thinning the trials out is what bounds the cost. */
void surrogate_learn(Surrogate *surrogate, const Search *search) {
    SCOPED_ARENA(arena);
    size_t finished = search->count - search->outstanding;
    size_t outstanding = LESSER(search->outstanding, KEPT_TRIALS / 4);
    const Trial **ranked = arena_new(&arena, search->count + 1, sizeof(const Trial *));
    const Trial *fitted[SIMILARITY_MAX_FIT] = {0};
    for (size_t i = 0; i < search->count; i++)
        ranked[i] = search->trials[i];
    qsort(ranked, search->count, sizeof(const Trial *), by_result);
    for (size_t i = 0; i < LESSER(finished, SIMILARITY_MAX_FIT); i++)
        fitted[i] = ranked[thinned(i, finished, SIMILARITY_MAX_FIT)];
    fit_similarity(surrogate, fitted, LESSER(finished, SIMILARITY_MAX_FIT));
    surrogate->trial_count = surrogate->candidate_count = 0;
    for (size_t i = 0; i < LESSER(finished, KEPT_TRIALS - outstanding); i++)
        surrogate_add_trial(surrogate, ranked[thinned(i, finished, KEPT_TRIALS - outstanding)]);
    for (size_t i = 0; i < outstanding; i++)
        surrogate_add_trial(surrogate, ranked[finished + i]);
}

void surrogate_add_trial(Surrogate *surrogate, const Trial *trial) {
    size_t row = surrogate->trial_count++;
    surrogate->trials[row] = trial;
    surrogate->solved[row] = 0;
    for (size_t i = 0; i < surrogate->priors.count; i++)
        surrogate->hearsay[i][row] = prior_predict(&surrogate->priors.items[i], &trial->config);
    for (size_t j = 0; j < row; j++)
        surrogate->lower[row][j] = similarity_between(&surrogate->similarity, &trial->config,
                                                      &surrogate->trials[j]->config);
    cholesky_extend(surrogate->lower[0], SURROGATE_MAX_TRIALS, row,
                    1 + similarity_noise(&surrogate->similarity));
}

void surrogate_add_candidate(Surrogate *surrogate, const Config *config) {
    if (surrogate->candidate_count == SURROGATE_MAX_CANDIDATES)
        return;
    for (size_t i = 0; i < surrogate->similarity.axes.count; i++)
        surrogate->columns[i][surrogate->candidate_count] =
            axis_index(&surrogate->similarity.axes.items[i], config);
    for (size_t i = 0; i < surrogate->priors.count; i++)
        surrogate->forecasts[i][surrogate->candidate_count] =
            prior_predict(&surrogate->priors.items[i], config);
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

/* Multiplies in one axis's part of the similarity between a value and some candidates. It is
 * looked up, unless there are so many values that a table would cost more than it saves. */
static void apply_parameter(const Similarity *similarity, size_t i, size_t own,
                            const uint16_t *column, size_t count, float *products) {
    float factors[SURROGATE_MAX_CANDIDATES];
    if (similarity->axes.items[i].count >= count) {
        for (size_t k = 0; k < count; k++)
            products[k] *= similarity_factor(similarity, i, own, column[k]);
        return;
    }
    for (size_t value = 0; value < similarity->axes.items[i].count; value++)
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
    for (size_t i = 0; i < similarity->axes.count && count; i++)
        apply_parameter(similarity, i, axis_index(&similarity->axes.items[i], own),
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

float surrogate_gain(const Surrogate *surrogate, size_t candidate, float value) {
    float deviation = surrogate->deviation[candidate];
    float z = (value - surrogate->mean[candidate]) / deviation;
    if (z < -3) /* the tail's asymptote, which is cheaper and does not cancel to noise */
        return deviation * 0.3f * expf(-z * z / 2) / (z * z);
    return deviation * (z * 0.5f * erfcf(-z * (float)M_SQRT1_2) + 0.39894228f * expf(-z * z / 2));
}

/* What is new in each finished trial's figure, given those before it. Gives what they led one to
 * expect of an outstanding one in place of its figure. */
static void whiten(const Surrogate *surrogate, float *figures, float *surprise) {
    for (size_t i = 0; i < surrogate->trial_count; i++) {
        float expected = dot(surrogate->lower[i], surprise, i);
        figures[i] = surrogate->trials[i]->finished ? figures[i] : expected;
        surprise[i] = (figures[i] - expected) / surrogate->lower[i][i];
    }
}

/* Bayesian regression of the values on the priors, by coordinate descent. A prior that has the
 * order backward gets a weight below 0. Gives each one's mean over the finished trials. */
static void weigh_priors(Surrogate *surrogate, float *centres) {
    size_t count = surrogate->trial_count;
    float priors = (float)surrogate->priors.count;
    float columns[MAX_PRIORS][SURROGATE_MAX_TRIALS];
    float rest[SURROGATE_MAX_TRIALS];
    float figures[SURROGATE_MAX_TRIALS];
    float finished = 0;
    whiten(surrogate, memcpy(figures, surrogate->values, sizeof figures), rest);
    for (size_t i = 0; i < count; i++)
        finished += (float)surrogate->trials[i]->finished;
    for (size_t k = 0; k < surrogate->priors.count; k++) {
        centres[k] = surrogate->trust[k] = 0;
        for (size_t i = 0; i < count; i++)
            centres[k] += surrogate->trials[i]->finished ? surrogate->hearsay[k][i] / finished : 0;
        for (size_t i = 0; i < count; i++)
            figures[i] = surrogate->hearsay[k][i] - centres[k];
        whiten(surrogate, figures, columns[k]);
    }
    for (size_t step = 0; step < SWEEPS * surrogate->priors.count; step++) {
        size_t k = step % surrogate->priors.count;
        float firmness =
            (dot(rest, rest, count) + 1) / (finished + 1) * priors / (TRUST_WIDTH * TRUST_WIDTH);
        float change = (dot(columns[k], rest, count) +
                        firmness * (USUAL_TRUST / priors - surrogate->trust[k])) /
                       (dot(columns[k], columns[k], count) + firmness);
        surrogate->trust[k] += change;
        for (size_t i = 0; i < count; i++)
            rest[i] -= change * columns[k][i];
    }
}

static void predict_tile(Surrogate *surrogate, size_t first, const float *surprise, float variance,
                         const float *centres) {
    size_t end = LESSER(first + TILE, surrogate->candidate_count);
    for (size_t row = 0; row < surrogate->trial_count; row++)
        if (surrogate->solved[row] < end)
            solve_tile(surrogate, row, first, end);
    combine(&surrogate->tiles[first / TILE], surprise, surrogate->trial_count,
            &surrogate->mean[first]);
    for (size_t i = first; i < end; i++) {
        surrogate->deviation[i] = sqrtf(variance * fmaxf(1 - surrogate->explained[i], 1e-4f));
        for (size_t k = 0; k < surrogate->priors.count; k++)
            surrogate->mean[i] += surrogate->trust[k] * (surrogate->forecasts[k][i] - centres[k]);
    }
}

void surrogate_predict(Surrogate *surrogate) {
    size_t count = surrogate->trial_count;
    float *values = surrogate->values;
    float centres[MAX_PRIORS] = {0};
    float said[SURROGATE_MAX_TRIALS] = {0};
    float surprise[SURROGATE_MAX_TRIALS];
    float finished = 0;
    score_ranks(surrogate->trials, count, values);
    weigh_priors(surrogate, centres);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < surrogate->priors.count; k++)
            said[i] += surrogate->trust[k] * (surrogate->hearsay[k][i] - centres[k]);
        values[i] -= said[i];
        finished += (float)surrogate->trials[i]->finished;
        start_row(surrogate, i);
    }
    whiten(surrogate, values, surprise);
    surrogate->best = 0;
    for (size_t i = 0; i < count; i++) {
        values[i] += said[i];
        if (surrogate->trials[i]->finished)
            surrogate->best = fminf(surrogate->best, values[i]);
    }
    float variance = (dot(surprise, surprise, count) + 1) / (finished + 1) * BOLDNESS;
    for (size_t first = 0; first < surrogate->candidate_count; first += TILE)
        predict_tile(surrogate, first, surprise, variance, centres);
}
