/* What has been measured across a domain: which configurations, at which sizes, and how they did.
 */
#pragma once

#include "search/portfolio.h"
#include "tune/size_tuner.h"

enum { DOMAIN_MAX_CANDIDATES = 256, NO_BASELINE = DOMAIN_MAX_CANDIDATES };

typedef struct {
    Point point;
    double weight; /* from the script; 0 for a size of our own choosing */
    bool is_searched;
    bool is_held_out;
    size_t baseline; /* among the configurations; NO_BASELINE if none is known there */
    double best;     /* score; NAN if nothing passed */
    Config winner;
    Configs ranking;                      /* what passed in its search, the best first */
    double scores[DOMAIN_MAX_CANDIDATES]; /* NAN where not measured, and infinite where it cannot
                                             serve */
    double times[DOMAIN_MAX_CANDIDATES];
    bool is_known_to_serve[DOMAIN_MAX_CANDIDATES]; /* asking the script is slow */
    double ms;                                     /* of the best */
    double reference_ms;
} MeasuredSize;

typedef struct {
    Tuner *tuner;
    TuningOptions options;
    LIST(MeasuredSize *) sizes;
    Configs configs;
    bool is_dropped[DOMAIN_MAX_CANDIDATES];
    size_t measured;
    size_t reused;
    const char *last_failure;
    Arena arena;
} Timings;

/* Searches at a size, and keeps the best there to be measured elsewhere. */
bool timings_search(Timings *timings, MeasuredSize *measured_size, Budget budget, Error *error);
/* Times just these at a size. Close the size tuner even if this fails. */
bool timings_run(const Timings *timings, Size size, Configs configs, SizeTuner *size_tuner,
                 Error *error);
/* Measures the configurations that did well nearby, and in any case these and the baseline. */
bool timings_measure(Timings *timings, MeasuredSize *measured_size, Positions required,
                     Error *error);
MeasuredSize measured_size_at(Point point, double weight);
/* The new measured size, or NULL if there is one there already. */
MeasuredSize *timings_add(Timings *timings, Point point, double weight);
void timings_drop(Timings *timings, size_t config, const char *reason);
/* Adds configurations, until each search has a few that were not dropped, or has no more to give.
 */
void timings_refill(Timings *timings);

/* A configuration that was not measured there is judged by the nearest measured sizes. */
double timings_loss_at(const Timings *timings, const MeasuredSize *measured_size, size_t config);
/* The same for each configuration. */
void timings_losses_at(const Timings *timings, const MeasuredSize *measured_size, double *losses);
/* Of the measured sizes that are not held out. */
void timings_losses(const Timings *timings, Losses *losses, Arena *arena);

/* 0 if the baseline was not measured there, or has been dropped. */
double timings_baseline_score(const Timings *timings, const MeasuredSize *measured_size);
/* The greatest loss that is within noise of the baseline's; 0 if that has no score there. */
double timings_allowed_loss(const Timings *timings, const MeasuredSize *measured_size);
Size timings_size(Timings *timings, Point point);

/* The sum over the sizes of how many times larger one is, in logarithms. */
double point_distance(Point left, Point right);
