/* Decides where in a domain to search and to measure: evenly at first, then where the portfolio is
 * likely to be worst, and last where the choice among its members is in doubt. */
#pragma once

#include "tune/domain/points.h"

typedef struct {
    Timings timings;
    const Job *job;
    PointSource points;
    double deadline; /* 0 for none */
    Portfolio portfolio;
    Losses losses;
    Tiling tilings[DOMAIN_MAX_CANDIDATES]; /* found when a configuration first becomes a member */
    Arena *arena;
} Survey;

bool survey_run(Survey *self, Error *error);
/* Measures the portfolio's members, among others. The size may be NULL. */
bool survey_measure(Survey *self, MeasuredSize *measured_size, Error *error);
/* The next best of each search take the places of those that were dropped. */
bool survey_replace_dropped(Survey *self, Error *error);
/* Renews the losses and the portfolio's members. Finding nothing valid is an ERROR_CHECK. */
bool survey_pick(Survey *self, Error *error);
