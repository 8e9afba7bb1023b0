/* The arithmetic of a variant's fitted cost, which the tuner and the artefact must agree on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How many cover a size, which is not negative. */
static inline double gs_tiles(int64_t size, int64_t tile) {
    return (double)(int64_t)(((uint64_t)size + (uint64_t)tile - 1) / (uint64_t)tile);
}

/* The blocks, or at least `slots` of them; or else the waves that they run in. */
static inline double gs_occupied(double blocks, int64_t slots, bool whole_waves) {
    if (whole_waves)
        return gs_tiles((int64_t)(blocks < 0x1p62 ? blocks : 0x1p62), slots);
    return blocks > (double)slots ? blocks : (double)slots;
}

/* The first of the least costs, among those whose bits are not in `refusing`. */
static inline int gs_cheapest(const double *costs, int count, uint64_t refusing) {
    int best = 0;
    double least = __builtin_inf();
    for (int i = 0; i < count; i++) {
        double cost = refusing >> i & 1 ? __builtin_inf() : costs[i];
        best = cost < least ? i : best;
        least = cost < least ? cost : least;
    }
    return best;
}
