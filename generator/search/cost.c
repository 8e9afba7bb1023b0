#include "search/cost.h"

#include <math.h>
#include <stdlib.h>

/* The logarithms follow a Kalman filter that ignores covariances: each error is shared out among
 * the factors in proportion to how unsure they still are. */
struct CostFactor {
    double logarithm;
    double evidence;
};

#define NOISE 0.3

static double predict_logarithm(const Cost *cost, const Config *config) {
    double sum = cost->base;
    for (size_t i = 0; i < MAX_PARAMETERS && cost->factors[i]; i++)
        sum += cost->factors[i][config->index[i]].logarithm;
    return sum;
}

void cost_learn(Cost *cost, const Parameters *parameters, const Config *config, double ms) {
    if (cost->seen++ == 0) {
        cost->base = log(ms);
        for (size_t i = 0; i < parameters->count; i++)
            cost->factors[i] =
                memory_new(parameters->items[i].values.count, sizeof(struct CostFactor));
    }
    double miss = log(ms) - predict_logarithm(cost, config);
    double doubt = NOISE;
    for (size_t i = 0; i < parameters->count; i++)
        doubt += 1 / (1 + cost->factors[i][config->index[i]].evidence);
    for (size_t i = 0; i < parameters->count; i++) {
        struct CostFactor *factor = &cost->factors[i][config->index[i]];
        factor->logarithm += miss / (1 + factor->evidence) / doubt;
        factor->evidence += 0.5;
    }
}

double cost_predict(const Cost *cost, const Config *config) {
    return exp(predict_logarithm(cost, config));
}

void cost_free(Cost *cost) {
    for (size_t i = 0; i < MAX_PARAMETERS; i++)
        free(cost->factors[i]);
    *cost = (Cost){0};
}
