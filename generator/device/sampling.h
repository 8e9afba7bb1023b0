/* When to stop timing a variant. It sees only numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double best_ms;   /* the time to beat; 0 if there is none, or if time is not the objective */
    double cutoff_ms; /* the time to beat for a place in the finals; likewise */
    size_t exactly;   /* if not 0, take this many whatever they show */
    bool check_only;  /* take none */
} Sampling;

/* How many to start with, given a launch that was timed too roughly to count. */
size_t sampling_first(Sampling rule, double rough_ms);
/* How many more to take, after at least one; 0 to stop. */
size_t sampling_more(Sampling rule, const double *samples, size_t count);
