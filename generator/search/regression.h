/* Finds the weights of a cost's terms by least squares. search/formulas.c chooses the terms. */
#pragma once

#include "search/formulas.h"

enum { MOST_TERMS = 8 };

/* A Term, with a bit for each size. */
typedef struct {
    unsigned blocks;
    unsigned passes;
    int64_t slots;
    bool whole_waves;
    Point masks; /* one less than each size's divisor, which is a power of two */
    bool by_elements;
} Shape;

bool shape_is_conditional(const Shape *shape);

typedef struct {
    int64_t tiles[GS_MAX_SIZES];
    Shape shapes[MOST_TERMS];
    size_t count;
    double weights[MOST_TERMS];
    double factor[MOST_TERMS][MOST_TERMS]; /* Cholesky's, of the normal equations */
    double error;
} Model;

/* The error is relative, so each reading's row is divided by its cost. */
typedef struct {
    Readings readings;
    size_t dimensions;
    double *roots;    /* of the readings' weights */
    double *scales;   /* each root, over its reading's cost */
    double *products; /* of the counts of tiles, for each set of sizes and each reading */
    uint64_t *blocks; /* the same, as a grid has them */
    double *elements; /* the product of each reading's sizes */
    double *columns[MOST_TERMS];
} Regression;

Regression regression_of(Readings readings, size_t dimensions, Arena *arena);
/* Sets the weights and the error. That is infinite if a term adds nothing to the others, or would
 * take time away. */
void regression_fit(Regression *self, Model *model);
/* Quicker, for a model that differs only in its last term from the one that was just fitted. */
void regression_fit_last(Regression *self, Model *model);
/* Sets each reading's `predicted`. */
void regression_predict_left_out(Regression *self, Model *model);
