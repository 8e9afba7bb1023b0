/* Follows changes in the device's speed during a search, from a sentinel variant that is timed
 * again now and then. Each such check ends an epoch. It sees only numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double *levels;     /* the slowdown at the end of each epoch, against the start of the search */
    size_t epoch;       /* the present one, from 0 */
    size_t measured;    /* in it */
    double sentinel_ms; /* as it would be with no slowdown; 0 until there is a sentinel */
} Drift;

/* Makes a variant that took so long, in that epoch, the sentinel. */
void drift_watch(Drift *drift, double ms, size_t epoch);
bool drift_is_due(const Drift *drift);
/* Ends the epoch, given the sentinel's time now. */
void drift_observe(Drift *drift, double ms);
/* The most that a time from this epoch can have been inflated. */
double drift_slowdown(const Drift *drift, size_t epoch);
void drift_free(Drift *drift);
