/* The large sizes at which a variant is checked before it may answer for sizes that were not tuned.
 */
#pragma once

#include "tune/rig.h"

/* What one size was seen to cost, from which others are judged. */
typedef struct {
    Size size;
    double ms; /* of the reference, and of the launches that a check takes */
} Yardstick;

/* Adds sizes that the configuration serves, along each size in turn and along all together: at
 * several times the largest tuned, and as near its upper bound as memory and time allow. */
bool edges_find(const Rig *rig, const Config *config, Yardstick yardstick, Sizes *sizes,
                Arena *arena, Error *error);
/* Whether a problem of this size is within so many bytes and, by the yardstick, so many seconds. */
bool size_is_affordable(const Rig *rig, const Config *config, Yardstick yardstick, Size size,
                        double bytes, double seconds);
