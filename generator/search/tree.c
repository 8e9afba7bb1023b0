#include "search/tree.h"

#include <math.h>
#include <stdlib.h>

enum { DEEPEST = 7, LARGEST_DIVISOR = 256, LOOKED_INTO = 12 };

typedef struct {
    size_t dimensions;
    size_t choices;
    double worth;
    Tree tree;
    Arena *arena;
} Grower;

/* A question, and the cost with a leaf on each side. */
typedef struct {
    unsigned factors; /* a bit for each */
    int64_t at_most;
    int64_t multiple_of;
    double cost;
} Split;

typedef LIST(Split) Splits;

static size_t cheapest(const double *costs, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = costs[i] < costs[best] ? i : best;
    return best;
}

static void add_costs(const Grower *grower, double *sums, TreeCases cases, double sign) {
    EACH(item, cases)
        for (size_t i = 0; i < grower->choices; i++)
            sums[i] += sign * item->costs[i];
}

static int by_key(const void *left, const void *right) {
    double gap = ((const TreeCase *)left)->key - ((const TreeCase *)right)->key;
    return (gap > 0) - (gap < 0);
}

static Node node_of(Split split, Arena *arena) {
    Node node = {.at_most = split.at_most, .multiple_of = split.multiple_of};
    for (unsigned rest = split.factors; rest; rest &= rest - 1)
        *LIST_ADD(arena, &node.factors) = (size_t)__builtin_ctz(rest);
    return node;
}

/* Those that the question would say yes to come first. */
static void sort_for(TreeCases cases, Split split) {
    EACH(item, cases) {
        item->key = 1;
        for (unsigned rest = split.factors; rest; rest &= rest - 1)
            item->key *= (double)item->point.at[__builtin_ctz(rest)];
        item->key = split.multiple_of ? fmod(item->key, (double)split.multiple_of) != 0 : item->key;
    }
    if (cases.items)
        qsort(cases.items, cases.count, sizeof(TreeCase), by_key);
}

static void add_splits(const Grower *grower, TreeCases cases, Split split, Splits *splits,
                       Arena *arena) {
    double *yes = arena_new(arena, 2 * grower->choices, sizeof *yes);
    double *no = yes + grower->choices;
    Split best = {.cost = INFINITY};
    sort_for(cases, split);
    add_costs(grower, no, cases, 1);
    for (TreeCase *item = cases.items; item + 1 < cases.items + cases.count; item++) {
        add_costs(grower, yes, (TreeCases){item, 1}, 1);
        add_costs(grower, no, (TreeCases){item, 1}, -1);
        split.cost = yes[cheapest(yes, grower->choices)] + no[cheapest(no, grower->choices)];
        split.at_most =
            split.multiple_of ? 0 : (int64_t)fmin(sqrt(item[0].key * item[1].key), 0x1p62);
        best = item[0].key < item[1].key && split.cost < best.cost ? split : best;
    }
    if (best.factors)
        *LIST_ADD(arena, splits) = best;
}

static int by_cost(const void *left, const void *right) {
    double gap = ((const Split *)left)->cost - ((const Split *)right)->cost;
    return (gap > 0) - (gap < 0);
}

/* The best question about each size, each product of two or three or of all, and each divisor. A
 * divisor parts sizes that are alike, and so must gain twice as much. */
static Splits splits_of(const Grower *grower, TreeCases cases, Arena *arena) {
    Splits splits = {0};
    unsigned all = (1u << grower->dimensions) - 1;
    for (unsigned factors = 1; factors <= all; factors++)
        if (__builtin_popcount(factors) <= 3 || factors == all)
            add_splits(grower, cases, (Split){factors}, &splits, arena);
    for (size_t size = 0; size < grower->dimensions; size++)
        for (int64_t divisor = 2; divisor <= LARGEST_DIVISOR; divisor *= 2)
            add_splits(grower, cases, (Split){1u << size, .multiple_of = divisor}, &splits, arena);
    EACH(split, splits)
        split->cost += grower->worth * (split->multiple_of ? 2 : 1);
    if (splits.count)
        qsort(splits.items, splits.count, sizeof(Split), by_cost);
    return splits;
}

static TreeCases part(TreeCases cases, Split split, TreeCases *no) {
    size_t count = 0;
    sort_for(cases, split);
    while (count < cases.count && cases.items[count].key <= (double)split.at_most)
        count++;
    *no = (TreeCases){cases.items + count, cases.count - count};
    return (TreeCases){cases.items, count};
}

static double leaf_cost(const Grower *grower, TreeCases cases, size_t *choice) {
    SCOPED_ARENA(arena);
    double *sums = arena_new(&arena, grower->choices, sizeof *sums);
    add_costs(grower, sums, cases, 1);
    return sums[*choice = cheapest(sums, grower->choices)];
}

static double cost_with_one_more(const Grower *grower, TreeCases cases) {
    SCOPED_ARENA(arena);
    Splits splits = splits_of(grower, cases, &arena);
    return fmin(leaf_cost(grower, cases, &(size_t){0}),
                splits.count ? splits.items->cost : INFINITY);
}

/* A question is judged together with the best that could follow it on each side. */
static size_t grow(Grower *grower, TreeCases cases, int depth) {
    SCOPED_ARENA(arena);
    size_t position = grower->tree.count;
    Split best = {.cost =
                      leaf_cost(grower, cases, &LIST_ADD(grower->arena, &grower->tree)->variant)};
    Splits splits = depth < DEEPEST ? splits_of(grower, cases, &arena) : (Splits){0};
    TreeCases no;
    for (Split *split = splits.items;
         split && split < splits.items + LESSER(splits.count, LOOKED_INTO); split++) {
        TreeCases yes = part(cases, *split, &no);
        double ahead = cost_with_one_more(grower, yes) + cost_with_one_more(grower, no) +
                       grower->worth * (split->multiple_of ? 2 : 1);
        split->cost = 0.8 * ahead + 0.2 * split->cost;
        best = split->cost < best.cost && yes.count && no.count ? *split : best;
    }
    if (!best.factors)
        return position;
    Node node = node_of(best, grower->arena);
    node.yes = grow(grower, part(cases, best, &no), depth + 1);
    node.no = grow(grower, no, depth + 1);
    grower->tree.items[position] = node;
    return position;
}

Tree tree_fit(TreeCases cases, size_t dimensions, size_t choices, double worth, Arena *arena) {
    Grower grower = {dimensions, choices, worth, .arena = arena};
    grow(&grower, cases, 0);
    return grower.tree;
}
