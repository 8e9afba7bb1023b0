/* Picks the few variants that serve many sizes best together, and fits a rule that chooses among
 * them. It sees only numbers. */
#pragma once

#include "base/random.h"
#include "search/formulas.h"

/* A loss is the time that a candidate takes beyond the best, as a share of the best. */
#define LOSS_UNSERVED 1000.0

typedef struct {
    Point point;
    double weight;
    const double *losses; /* for each candidate; estimated where it was not measured */
    const double *scores; /* not finite where it was not measured */
    double allowed;       /* a greater loss is slower than the baseline; 0 if there is none */
} Observation;

typedef struct {
    LIST(Observation) rows;
    size_t dimensions;
    size_t candidates;
    const Tiling *tilings; /* for each candidate */
} Losses;

typedef struct {
    Positions members; /* of the candidates, in the order that they stand in for each other */
    DispatchRule rule; /* its variants count among the members */
} Portfolio;

Positions portfolio_pick(const Losses *losses, size_t most, Arena *arena);
/* The rule is a tree, formulas, or a tree with formulas in some leaves: whichever does best at rows
 * that it was not fitted to. Members that it never comes to are left out. */
Portfolio portfolio_fit(const Losses *losses, Positions members, Arena *arena);
/* A tree for these members, from the rows drawn again with replacement. Where several such
 * trees differ, the choice is in doubt. */
Portfolio portfolio_resample(const Losses *losses, Positions members, Random *random, Arena *arena);
/* The place of the member that runs at a point, where the candidates have these losses. */
size_t portfolio_choose(const Portfolio *portfolio, Point point, const double *losses);
/* The place of the one with the least loss. */
size_t portfolio_best(Positions members, const double *losses);
