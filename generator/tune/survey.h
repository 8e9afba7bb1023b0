/* What has been measured across a domain: which candidates, at which sizes, and how they did. */
#pragma once

#include "search/portfolio.h"
#include "tune/study.h"

enum { SURVEY_MAX_CANDIDATES = 256 };

typedef struct {
    Point point;
    double weight; /* from the script; 0 for a size of our own choosing */
    bool is_searched;
    bool is_held_out;
    double best; /* score; NAN if nothing passed */
    Config winner;
    Configs ranking;                      /* what passed in its search, the best first */
    double scores[SURVEY_MAX_CANDIDATES]; /* NAN where not measured, and infinite where it cannot
                                             serve */
    double times[SURVEY_MAX_CANDIDATES];
    double ms; /* of the best */
    double reference_ms;
} MeasuredSize;

typedef struct {
    Config config;
    bool is_dropped;
} Contender;

typedef struct {
    Scheduler *scheduler;
    StudyOptions options;
    LIST(MeasuredSize *) sizes;
    LIST(Contender) contenders;
    size_t measured;
    size_t reused;
    const char *last_failure;
    Arena arena;
} Survey;

/* Searches at a size, and makes contenders of the best there. */
bool survey_search(Survey *survey, MeasuredSize *measured_size, Budget budget, Error *error);
/* Measures the contenders that did well nearby, and these in any case. */
bool survey_measure(Survey *survey, MeasuredSize *measured_size, Positions required, Error *error);
MeasuredSize measured_size_at(Point point, double weight);
/* The new measured size, or NULL if there is one there already. */
MeasuredSize *survey_add(Survey *survey, Point point, double weight);
void survey_drop(Survey *survey, size_t contender, const char *reason);
/* Adds contenders, until each search has a few that were not dropped, or has no more to give. */
void survey_refill(Survey *survey);

/* A loss for each contender. One that was not measured there is judged by the nearest measured
 * sizes. */
bool survey_losses_at(const Survey *survey, const MeasuredSize *measured_size, double *losses,
                      Arena *arena, Error *error);
/* Of the measured sizes that are not held out. */
bool survey_losses(const Survey *survey, Losses *losses, Arena *arena, Error *error);

/* The sum over the sizes of how many times larger one is, in logarithms. */
double point_distance(Point left, Point right);
