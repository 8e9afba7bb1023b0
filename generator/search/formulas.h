/* Fits a formula to one variant's costs, from the blocks of its grid, their waves, the passes of
 * its loops and the divisors of the sizes. It sees only numbers. */
#pragma once

#include "model/rule.h"

typedef LIST(int64_t) Integers;

void integers_add_once(Integers *list, Arena *arena, int64_t number);

/* What is known of a variant before it is timed. */
typedef struct {
    int64_t tiles[GS_MAX_SIZES]; /* how much of each size one block covers; 0 if all of it */
    Integers numbers;            /* its parameters' values, any of which may be a loop's step */
    int64_t sm_count;
} Tiling;

typedef struct {
    Point point;
    double cost; /* above 0 */
    double weight;
    double predicted; /* is set to what the formula would give if it were fitted to the others */
} Reading;

typedef LIST(Reading) Readings;

Formula formula_fit(Readings readings, size_t dimensions, const Tiling *tiling, Arena *arena);
