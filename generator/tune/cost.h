/* What a problem would cost at a size where it has not run. */
#pragma once

#include "tune/tuner.h"

/* What one size was seen to cost, from which others are judged. */
typedef struct {
    Size size;
    double ms; /* of the reference, and of the launches that a check takes */
} KnownCost;

/* Of all the arguments; 0 if the configuration cannot be planned at that size. */
double size_bytes(const Tuner *tuner, const Config *config, Size size);
/* Whether a problem of this size is within so many bytes and, by the known cost, so many seconds.
 */
bool size_is_affordable(const Tuner *tuner, const Config *config, KnownCost known_cost, Size size,
                        double bytes, double seconds);
