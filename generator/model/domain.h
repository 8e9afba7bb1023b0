/* A domain of sizes, and the tree that chooses a variant within it. */
#pragma once

#include "model/place.h"
#include "runtime/launch.h"

/* The values of one size. */
typedef struct {
    int64_t first;
    int64_t last;
    int64_t multiple;
} Span;

/* In the job's order of sizes, as is a Point. None if the job has no domain. */
typedef LIST(Span) Domain;

typedef struct {
    int64_t at[GS_MAX_SIZES];
} Point;

/* A leaf, which has no factors, or a question about the product of some sizes. */
typedef struct {
    Positions factors;
    int64_t at_most;
    int64_t multiple_of; /* if not 0, this is asked instead */
    size_t yes;          /* later nodes */
    size_t no;
    size_t variant; /* of a leaf */
} Node;

typedef LIST(Node) Tree;

/* A size that was measured, and what serves it. */
typedef struct {
    Size size;
    size_t variant;
    double share; /* of the best speed that was seen there */
    bool held_out;
    bool searched;
} SizeRecord;

typedef struct {
    Digest inputs; /* the domain, the listed sizes, their weights and the limit on variants */
    Tree tree;
    /* Shares of the best speed that was seen, at sizes that nothing was fitted to. */
    double score; /* their geometric mean */
    double worst;
    Size worst_size;
    double nearest_score; /* if each took the winner of the nearest size that was searched */
    size_t fitted_sizes;
    size_t scored_sizes;
} Dispatch;

extern const Schema as_domain, as_size_record, as_dispatch;

Point point_of(Size size, Strings names);
Size point_size(Point point, Strings names, Arena *arena);
/* The value of the span that is nearest to this. */
int64_t span_nearest(Span span, double value);

double node_product(const Node *node, Point point);
bool node_says_yes(const Node *node, Point point);
size_t tree_choose(Tree tree, Point point);
/* Whether every path ends in a leaf that names one of so many variants. */
bool tree_is_sound(Tree tree, size_t sizes, size_t variants);
