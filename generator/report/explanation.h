/* Why the winner wins, from results alone. */
#pragma once

#include "store/store.h"

typedef struct {
    const char *name;
    double share;  /* of the variance of log time, that it explains alone */
    double factor; /* its slowest value's time over its quickest's */
    bool droppable;
    const char *edge; /* "low" or "high" if the best value is at that end of its range; else NULL */
} Influence;

typedef struct {
    Strings names;
    double share;
} Interaction;

/* The winner or the baseline. A figure that is not known is 0. */
typedef struct {
    Finding finding;
    const char *limited_by; /* what keeps its occupancy from being higher; may be NULL */
    double bytes_per_s;
    double flops_per_s;
    double roof_share;
    const Counters *counters; /* may be NULL */
} VariantProfile;

typedef struct {
    size_t passed;
    LIST(Influence) parameters; /* the largest share first, as are the interactions */
    LIST(Interaction) interactions;
    double unexplained;
    const VariantProfile *winner; /* NULL if nothing passed */
    const VariantProfile *baseline;
    double intensity; /* operations for each byte */
    const char
        *bound;     /* "memory", "compute" or "tensor cores"; NULL if the script gives no `work` */
    Findings front; /* of time and energy, where the script asks for it */
    Strings advice;
    const Ranked *specialized; /* the variant that beat the winner; may be NULL */
    Pairs left_out;            /* as in a lock entry */
} Explanation;

extern const Schema as_explanation;

/* `run` is NULL for a recording, which has no baseline and no device. */
typedef struct {
    const Parameters *parameters;
    Findings findings;
    const Run *run;
    const Config *baseline; /* may be NULL */
    Work work;
    bool wants_front;
} Observations;

bool observations_gather(Observations *evidence, const Job *job, Store *store, const Run *run,
                         Arena *arena, Error *error);
/* It borrows from the evidence. */
Explanation explanation_of(const Observations *evidence, Arena *arena);
