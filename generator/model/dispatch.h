/* What tuning a domain gave: its rule, and how well that does. */
#pragma once

#include "model/rule.h"

/* A size that was measured, and what serves it. */
typedef struct {
    Size size;
    size_t variant;
    double share; /* of the best speed that was seen there */
    bool held_out;
    bool searched;
    double speedup; /* over the baseline; 0 if that did not run there */
} SizeRecord;

typedef struct {
    double speedup;
    Size size;
} SpeedupAt;

typedef struct {
    Digest inputs; /* the domain, the listed sizes, their weights and the limit on variants */
    DispatchRule rule;
    /* Shares of the best speed that was seen, at sizes that nothing was fitted to. */
    double score; /* their geometric mean */
    double worst;
    Size worst_size;
    double nearest_score;   /* if each took the winner of the nearest size that was searched */
    double portfolio_score; /* if each took the quickest of the variants */
    size_t fitted_sizes;
    size_t scored_sizes;
    double speedup;         /* over the baseline, at those sizes; 0 if there is none */
    const SpeedupAt *least; /* of all the measured sizes; NULL if there is no baseline */
    const SpeedupAt *most;
} Dispatch;

extern const Schema as_size_record, as_dispatch;
