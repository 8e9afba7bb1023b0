/* The directions in which configurations differ: each parameter, and the products of
 * those whose names say that they belong together, as BLOCK_X does with BLOCK_Y and with TILE_X. A
 * kernel's speed often depends on those more than on either part. */
#pragma once

#include "model/config.h"

enum { MOST_PAIRED_AXES = 8, MAX_AXES = MAX_PARAMETERS + MOST_PAIRED_AXES };

typedef struct {
    float position; /* in the order of the axis's values, from 0 to 1 */
    float ragged;   /* see value_is_ragged */
    float off; /* the least of several values, if it is 0 or 1: that tends to turn a feature off */
} Traits;

typedef struct {
    size_t first; /* parameter */
    size_t second;
    size_t stride; /* the second's number of values; 0 if there is no second */
    size_t count;
    Traits *traits;
} Axis;

typedef LIST(Axis) Axes;

/* A parameter with one value gives none. */
Axes axes_of(const Parameters *parameters, Arena *arena);

static inline uint16_t axis_index(const Axis *axis, const Config *config) {
    return (uint16_t)(axis->stride
                          ? config->index[axis->first] * axis->stride + config->index[axis->second]
                          : config->index[axis->first]);
}

/* An integer above 16 that is no power of two. Warps, cache lines and banks all come in powers of
 * two, so such values often behave alike, whatever the parameter means. */
bool value_is_ragged(Value value);
