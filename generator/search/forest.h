/* Extremely randomised trees. They give back each example's own target, and between the examples
 * they assume nothing of scale or smoothness. */
#pragma once

#include "base/memory.h"
#include "base/random.h"

typedef struct {
    const float *features;
    float target;
} Example;

typedef LIST(Example) Examples;

enum { FOREST_TREES = 12 };

typedef struct {
    const struct Branch *roots[FOREST_TREES];
} Forest;

/* It reorders the examples, of which there must be some. */
Forest forest_fit(Examples examples, size_t features, Random *random, Arena *arena);
float forest_predict(const Forest *forest, const float *features);
