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

/* Whether a new best variant is so much cheaper to time that it should be the sentinel. Otherwise
 * the old one stays: the best of many times is too lucky a time to compare with. */
bool drift_prefers(const Drift *drift, double ms);
/* Makes a variant that took so long, in that epoch, the sentinel. */
void drift_watch(Drift *drift, double ms, size_t epoch);
bool drift_is_due(const Drift *drift);
/* Ends the epoch, given the sentinel's time now. */
void drift_observe(Drift *drift, double ms);
/* The least and the most that a time from an epoch was inflated. They differ if the speed changed
 * within it. */
double drift_least(const Drift *drift, size_t epoch);
double drift_most(const Drift *drift, size_t epoch);
void drift_free(Drift *drift);
