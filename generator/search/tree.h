/* Fits a decision tree over the sizes, their products and their divisors. It sees only numbers. */
#pragma once

#include "model/rule.h"

typedef struct {
    Point point;
    const double *costs; /* of each choice there, by weight */
    double key;          /* by which the fitting sorts them */
} TreeCase;

typedef LIST(TreeCase) TreeCases;

/* It reorders the cases. A leaf's variant is the first of the cheapest choices. A question must
 * save `worth` of their cost. */
Tree tree_fit(TreeCases cases, size_t dimensions, size_t choices, double worth, Arena *arena);
