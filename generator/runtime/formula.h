/* The arithmetic of a variant's fitted cost, which the tuner and the artefact must agree on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How many cover a size, which is not negative. A grid's are multiplied as integers, which is
 * quicker, and could wrap only for more blocks than any launch has. */
static inline uint64_t gs_blocks(int64_t size, int64_t tile) {
    return ((uint64_t)size + (uint64_t)tile - 1) / (uint64_t)tile;
}

static inline double gs_tiles(int64_t size, int64_t tile) {
    return (double)(int64_t)gs_blocks(size, tile);
}

/* The blocks, or at least `slots` of them; or else the waves that they run in. */
static inline double gs_occupied(uint64_t blocks, int64_t slots, bool whole_waves) {
    if (whole_waves)
        return gs_tiles((int64_t)blocks, slots);
    return (double)((int64_t)blocks > slots ? (int64_t)blocks : slots);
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
