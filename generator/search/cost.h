/* Predicts how long a configuration takes to compile: a product of one factor for each value. */
#pragma once

#include "model/config.h"

typedef struct {
    size_t seen;
    double base;
    struct CostFactor *factors[MAX_PARAMETERS];
} Cost;

void cost_learn(Cost *cost, const Parameters *parameters, const Config *config, double ms);
/* In milliseconds; 1 until something has been learnt. */
double cost_predict(const Cost *cost, const Config *config);
void cost_free(Cost *cost);
