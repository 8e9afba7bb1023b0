/* Picks the few variants that serve many sizes best together, and fits a tree that chooses among
 * them. It sees only numbers. */
#pragma once

#include "base/random.h"
#include "model/domain.h"

/* A loss is the time that a candidate takes beyond the best, as a share of the best. */
#define LOSS_UNSERVED 1000.0

typedef struct {
    Point point;
    double weight;
    const double *losses; /* for each candidate */
} Observation;

typedef struct {
    LIST(Observation) rows;
    size_t dimensions;
    size_t candidates;
} Losses;

typedef struct {
    Positions members; /* of the candidates, in the order that they stand in for each other */
    Tree tree;         /* its variants count among the members */
} Portfolio;

Portfolio portfolio_fit(const Losses *losses, size_t most, Arena *arena);
/* A tree for the same members, from the rows drawn again with replacement. Where several such
 * trees differ, the choice is in doubt. */
Tree portfolio_resample(const Losses *losses, Positions members, Random *random, Arena *arena);
/* The member that runs when `chosen` is asked for: itself, or else the first that serves. */
size_t portfolio_stand_in(Positions members, const double *losses, size_t chosen);
