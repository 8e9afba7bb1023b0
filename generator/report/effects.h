/* What each parameter, and each pair, does to the logarithm of the time.
 *
 * A search favours what is quick, so a plain average would credit one parameter with the work of
 * others that went with it. Here all effects are fitted together, and each is then measured with
 * every value weighted alike, as in a full sweep. */
#pragma once

#include "model/result.h"

typedef struct {
    size_t first; /* parameter */
    size_t second;
    bool is_pair;
    double share;  /* of the variance */
    double spread; /* the effect's standard deviation */
    double range;  /* from its quickest value to its slowest */
} Effect;

typedef struct {
    LIST(Effect) all;   /* the largest first; none for a parameter that did not vary */
    double unexplained; /* share */
    double noise;       /* the standard deviation of that */
} Effects;

/* Of the findings that passed. */
Effects effects_fit(const Parameters *parameters, Findings findings, Arena *arena);
