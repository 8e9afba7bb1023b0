/* What a problem would cost at a size where it has not run. */
#pragma once

#include "tune/rig.h"

/* What one size was seen to cost, from which others are judged. */
typedef struct {
    Size size;
    double ms; /* of the reference, and of the launches that a check takes */
} Yardstick;

/* Of all the arguments; 0 if the configuration cannot be planned at that size. */
double size_bytes(const Rig *rig, const Config *config, Size size);
/* Whether a problem of this size is within so many bytes and, by the yardstick, so many seconds. */
bool size_is_affordable(const Rig *rig, const Config *config, Yardstick yardstick, Size size,
                        double bytes, double seconds);
