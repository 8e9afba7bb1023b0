/* The rule that chooses a variant for each size of a domain. */
#pragma once

#include "model/domain.h"
#include "runtime/formula.h"

/* A leaf, which has no factors, or a question about the product of some sizes. */
typedef struct {
    Positions factors;
    int64_t at_most;
    int64_t multiple_of; /* if not 0, this is asked instead */
    size_t yes;          /* later nodes */
    size_t no;
    size_t variant;  /* of a leaf */
    bool by_formula; /* the leaf takes the variant whose formula gives least */
} Node;

typedef LIST(Node) Tree;

/* A weight, times the blocks, times the passes that each block makes. Both are products, over some
 * of the sizes, of how many tiles cover that size. */
typedef struct {
    double weight;
    Positions blocks;
    Positions passes;
    int64_t slots;                     /* fewer blocks than this take as long as this many */
    bool whole_waves;                  /* so does the last wave, if it is not full */
    LIST(int64_t) unless_multiples_of; /* the term is 0 where each divides its size */
    bool by_elements; /* it counts elements and not tiles, as traffic to memory does */
} Term;

/* What one variant is expected to cost: the sum of the terms. */
typedef struct {
    LIST(int64_t) tiles; /* for each size */
    LIST(Term) terms;
} Formula;

typedef LIST(Formula) Formulas;

/* A measured size that goes to this variant, whatever the tree says. */
typedef struct {
    LIST(int64_t) size;
    size_t variant;
} Exception;

typedef LIST(Exception) Exceptions;

typedef struct {
    Tree tree;
    Formulas formulas; /* for the first so many variants, if a leaf needs them */
    Exceptions exceptions;
} DispatchRule;

extern const Schema as_formula, as_dispatch_rule;

/* How much of one size the term counts as a tile. */
int64_t term_tile(const Formula *formula, const Term *term, size_t size);
double formula_cost(const Formula *formula, Point point);
const Node *tree_leaf(Tree tree, Point point);
/* `refusing` has a bit for each variant that cannot serve the size. Where one of those is
 * chosen, the first of the `variants` that can serve it stands in. */
size_t rule_stand_in(size_t chosen, uint64_t refusing, size_t variants);
size_t rule_choose(const DispatchRule *rule, Point point, uint64_t refusing, size_t variants);
/* Whether it names only so many sizes and variants, and every path ends in a leaf. */
bool rule_is_sound(const DispatchRule *rule, size_t sizes, size_t variants);

/* How it chooses, as a sentence with no full stop. */
const char *rule_text(const DispatchRule *rule, Arena *arena);
/* As C on the names of the sizes: when a term that has divisors counts. */
const char *term_condition(const Term *term, Strings names, Arena *arena);
/* As arithmetic on the names of the sizes. */
const char *formula_text(const Formula *formula, Strings names, Arena *arena);
