#include "search/portfolio.h"

#include <math.h>
#include <stdlib.h>

#define WORTH_A_MEMBER 5e-4 /* of the mean loss */
#define WORTH_A_SPLIT 0.12  /* of one average row's time; less is noise */

enum { DEEPEST = 7, LARGEST_DIVISOR = 256, LOOKED_INTO = 12 };

static double loss_with(const Losses *losses, Positions members) {
    double total = 0;
    double weight = 0;
    EACH(row, losses->rows) {
        double least = LOSS_UNSERVED;
        EACH(member, members)
            least = fmin(least, row->losses[*member]);
        total += row->weight * least;
        weight += row->weight;
    }
    return total / weight;
}

/* Puts the best candidate in that place, and gives the loss. */
static double fill_place(const Losses *losses, Positions members, size_t place) {
    size_t best = members.items[place];
    double least = loss_with(losses, members);
    for (size_t candidate = 0; candidate < losses->candidates; candidate++) {
        members.items[place] = candidate;
        double loss = loss_with(losses, members);
        best = loss < least ? candidate : best;
        least = fmin(least, loss);
    }
    members.items[place] = best;
    return least;
}

/* The first few picks are compromises, which later ones may make needless, so each is reviewed. */
static Positions pick_members(const Losses *losses, size_t most, Arena *arena) {
    Positions members = {arena_new(arena, most, sizeof(size_t))};
    for (double before = INFINITY; members.count < most;) {
        members.count++;
        double loss = fill_place(losses, members, members.count - 1);
        if (loss > before - WORTH_A_MEMBER) {
            members.count--;
            break;
        }
        for (size_t place = 0; place < members.count; place++)
            before = fill_place(losses, members, place);
    }
    return members;
}

size_t portfolio_stand_in(Positions members, const double *losses, size_t chosen) {
    for (size_t i = 0; losses[members.items[chosen]] >= LOSS_UNSERVED && i < members.count; i++)
        chosen = losses[members.items[i]] < LOSS_UNSERVED ? i : chosen;
    return chosen;
}

typedef struct {
    Point point;
    double *costs; /* of asking for each member, by weight */
    double key;
} Case;

typedef LIST(Case) Cases;

typedef struct {
    size_t dimensions;
    size_t members;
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

static void add_costs(const Grower *grower, double *sums, Cases cases, double sign) {
    EACH(item, cases)
        for (size_t i = 0; i < grower->members; i++)
            sums[i] += sign * item->costs[i];
}

static int by_key(const void *left, const void *right) {
    double gap = ((const Case *)left)->key - ((const Case *)right)->key;
    return (gap > 0) - (gap < 0);
}

static Node node_of(Split split, Arena *arena) {
    Node node = {.at_most = split.at_most, .multiple_of = split.multiple_of};
    for (unsigned rest = split.factors; rest; rest &= rest - 1)
        *LIST_ADD(arena, &node.factors) = (size_t)__builtin_ctz(rest);
    return node;
}

/* Those that the question would say yes to come first. */
static void sort_for(Cases cases, Split split) {
    EACH(item, cases) {
        item->key = 1;
        for (unsigned rest = split.factors; rest; rest &= rest - 1)
            item->key *= (double)item->point.at[__builtin_ctz(rest)];
        item->key = split.multiple_of ? fmod(item->key, (double)split.multiple_of) != 0 : item->key;
    }
    if (cases.items)
        qsort(cases.items, cases.count, sizeof(Case), by_key);
}

static void add_splits(const Grower *grower, Cases cases, Split split, Splits *splits,
                       Arena *arena) {
    double *yes = arena_new(arena, 2 * grower->members, sizeof *yes);
    double *no = yes + grower->members;
    Split best = {.cost = INFINITY};
    sort_for(cases, split);
    add_costs(grower, no, cases, 1);
    for (Case *item = cases.items; item + 1 < cases.items + cases.count; item++) {
        add_costs(grower, yes, (Cases){item, 1}, 1);
        add_costs(grower, no, (Cases){item, 1}, -1);
        split.cost = yes[cheapest(yes, grower->members)] + no[cheapest(no, grower->members)];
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
static Splits splits_of(const Grower *grower, Cases cases, Arena *arena) {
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

static Cases part(Cases cases, Split split, Cases *no) {
    size_t count = 0;
    sort_for(cases, split);
    while (count < cases.count && cases.items[count].key <= (double)split.at_most)
        count++;
    *no = (Cases){cases.items + count, cases.count - count};
    return (Cases){cases.items, count};
}

static double leaf_cost(const Grower *grower, Cases cases, size_t *member) {
    SCOPED_ARENA(arena);
    double *sums = arena_new(&arena, grower->members, sizeof *sums);
    add_costs(grower, sums, cases, 1);
    return sums[*member = cheapest(sums, grower->members)];
}

static double cost_with_one_more(const Grower *grower, Cases cases) {
    SCOPED_ARENA(arena);
    Splits splits = splits_of(grower, cases, &arena);
    return fmin(leaf_cost(grower, cases, &(size_t){0}),
                splits.count ? splits.items->cost : INFINITY);
}

/* A question is judged together with the best that could follow it on each side. */
static size_t grow(Grower *grower, Cases cases, int depth) {
    SCOPED_ARENA(arena);
    size_t position = grower->tree.count;
    Split best = {.cost =
                      leaf_cost(grower, cases, &LIST_ADD(grower->arena, &grower->tree)->variant)};
    Splits splits = depth < DEEPEST ? splits_of(grower, cases, &arena) : (Splits){0};
    Cases no;
    for (Split *split = splits.items;
         split && split < splits.items + LESSER(splits.count, LOOKED_INTO); split++) {
        Cases yes = part(cases, *split, &no);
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

static Tree fit_tree(const Losses *losses, Positions members, Random *resampler, Arena *arena) {
    SCOPED_ARENA(scratch);
    Grower grower = {losses->dimensions, members.count, .arena = arena};
    Cases cases = {0};
    for (size_t i = 0; i < losses->rows.count; i++) {
        const Observation *row =
            &losses->rows.items[resampler ? random_below(resampler, losses->rows.count) : i];
        double *costs = arena_new(&scratch, members.count, sizeof *costs);
        for (size_t k = 0; k < members.count; k++)
            costs[k] = row->weight *
                       row->losses[members.items[portfolio_stand_in(members, row->losses, k)]];
        *LIST_ADD(&scratch, &cases) = (Case){row->point, costs};
        grower.worth += WORTH_A_SPLIT * fmin(row->weight, 1) / (double)losses->rows.count;
    }
    grow(&grower, cases, 0);
    return grower.tree;
}

Tree portfolio_resample(const Losses *losses, Positions members, Random *random, Arena *arena) {
    return fit_tree(losses, members, random, arena);
}

/* A member that the tree never comes to is left out. */
Portfolio portfolio_fit(const Losses *losses, size_t most, Arena *arena) {
    Positions members = pick_members(losses, most, arena);
    for (;;) {
        Tree tree = fit_tree(losses, members, NULL, arena);
        bool *is_used = arena_new(arena, members.count, sizeof *is_used);
        Positions used = {0};
        EACH(row, losses->rows)
            is_used[portfolio_stand_in(members, row->losses, tree_choose(tree, row->point))] = true;
        EACH(member, members)
            if (is_used[POSITION(member, members)])
                *LIST_ADD(arena, &used) = *member;
        if (used.count == members.count)
            return (Portfolio){members, tree};
        members = used;
    }
}
