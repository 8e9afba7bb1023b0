/* Robust summaries of a few timings. */
#pragma once

#include "linkage.h"

enum { GS_MAX_SAMPLES = 128 };

/* Of 1 to GS_MAX_SAMPLES values, which it leaves in their order. */
static inline double gs_median(const double *values, size_t count) {
    double sorted[GS_MAX_SAMPLES] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t at = i;
        for (; at > 0 && sorted[at - 1] > values[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = values[i];
    }
    return count ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : 0;
}

/* The median absolute deviation, scaled to estimate a standard deviation. */
static inline double gs_spread(const double *values, size_t count) {
    double deviations[GS_MAX_SAMPLES] = {0};
    double median = gs_median(values, count);
    for (size_t i = 0; i < count; i++)
        deviations[i] = values[i] > median ? values[i] - median : median - values[i];
    return 1.4826 * gs_median(deviations, count);
}
