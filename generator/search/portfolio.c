#include "search/portfolio.h"

#include "base/parallel.h"
#include "search/tree.h"

#include <math.h>

#define WORTH_A_MEMBER 5e-4 /* of the mean loss */
#define WORTH_A_SPLIT 0.12  /* of one average row's time; less is noise */
#define FOR_THE_WORST 3.0   /* how much more a large loss counts than many small ones */
#define BEHIND_BASELINE 20.0

enum { FOLDS = 5, LEAST_READINGS = 8 };

static double pain_of(const Observation *row, double loss) {
    double excess = row->allowed > 0 ? fmax(loss - row->allowed, 0) : 0;
    return row->weight * (loss * (1 + FOR_THE_WORST * fmin(loss, 1)) + BEHIND_BASELINE * excess);
}

size_t portfolio_best(Positions members, const double *losses) {
    size_t best = 0;
    for (size_t i = 1; i < members.count; i++)
        best = losses[members.items[i]] < losses[members.items[best]] ? i : best;
    return best;
}

static double loss_with(const Losses *losses, Positions members) {
    double total = 0;
    double weight = 0;
    EACH(row, losses->rows) {
        total += pain_of(row, row->losses[members.items[portfolio_best(members, row->losses)]]);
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
Positions portfolio_pick(const Losses *losses, size_t most, Arena *arena) {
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

static uint64_t refusing_at(Positions members, const double *losses) {
    uint64_t refusing = 0;
    EACH(member, members)
        refusing |= (uint64_t)(losses[*member] >= LOSS_UNSERVED) << POSITION(member, members);
    return refusing;
}

size_t portfolio_choose(const Portfolio *portfolio, Point point, const double *losses) {
    return rule_choose(&portfolio->rule, point, refusing_at(portfolio->members, losses),
                       portfolio->members.count);
}

/* A row's choices are the formulas, and then each member. */
typedef struct {
    const Losses *losses;
    Positions members;
    Formulas formulas;
    double *predicted; /* for each row and member, by a formula that was not fitted to the row */
    double *costs;     /* for each row and choice */
    Arena *arena;
} RuleFitter;

static bool has_reading(const Observation *row, size_t member) {
    return isfinite(row->scores[member]) && row->scores[member] > 0;
}

static bool can_fit_formulas(const Losses *losses, Positions members) {
    EACH(member, members) {
        size_t readings = 0;
        EACH(row, losses->rows)
            readings += has_reading(row, *member);
        if (readings < LEAST_READINGS)
            return false;
    }
    return members.count > 1;
}

/* One fit of every member's formula. */
typedef struct {
    const RuleFitter *fitter;
    double *scales; /* that divide the rows' scores */
    Arena *arenas;  /* for each member */
} FormulaRound;

/* It counts most where the member is close to the best. */
static void fit_formula(void *context, size_t place) {
    SCOPED_ARENA(scratch);
    const FormulaRound *round = context;
    const RuleFitter *self = round->fitter;
    const Losses *losses = self->losses;
    size_t member = self->members.items[place];
    Readings readings = {0};
    Positions rows = {0};
    EACH(row, losses->rows) {
        size_t i = POSITION(row, losses->rows);
        if (!has_reading(row, member))
            continue;
        *LIST_ADD(&scratch, &rows) = i;
        *LIST_ADD(&scratch, &readings) =
            (Reading){row->point, row->scores[member] / round->scales[i],
                      1 / (1 + 4 * fmin(row->losses[member], 2))};
    }
    Formula *formula = &self->formulas.items[place];
    *formula =
        formula_fit(readings, losses->dimensions, &losses->tilings[member], &round->arenas[place]);
    for (size_t i = 0; i < losses->rows.count; i++)
        self->predicted[i * self->members.count + place] =
            formula_cost(formula, losses->rows.items[i].point);
    for (size_t i = 0; i < rows.count; i++)
        self->predicted[rows.items[i] * self->members.count + place] = readings.items[i].predicted;
}

/* What all the formulas miss alike at a size, such as a cache that fills, changes no choice. */
static double common_error(const RuleFitter *self, const Observation *row) {
    double sum = 0;
    double count = 0;
    EACH(member, self->members) {
        double cost =
            formula_cost(&self->formulas.items[POSITION(member, self->members)], row->point);
        if (has_reading(row, *member) && cost > 0) {
            sum += log(row->scores[*member] / cost);
            count++;
        }
    }
    return exp(sum / (count + 1));
}

static void fit_formulas(RuleFitter *self) {
    size_t rows = self->losses->rows.count;
    size_t count = self->members.count;
    FormulaRound round = {self, arena_new(self->arena, rows, sizeof(double)),
                          arena_new(self->arena, count, sizeof(Arena))};
    self->formulas = (Formulas){arena_new(self->arena, count, sizeof(Formula)), count};
    self->predicted = arena_new(self->arena, rows * count, sizeof(double));
    for (int number = 0; number < 2; number++) {
        for (size_t i = 0; i < rows; i++)
            round.scales[i] = number ? common_error(self, &self->losses->rows.items[i]) : 1;
        parallel_for(count, fit_formula, &round);
        EACH(formula, self->formulas) {
            schema_own(&as_formula, formula, self->arena);
            arena_free(&round.arenas[POSITION(formula, self->formulas)]);
        }
    }
}

static void set_costs(RuleFitter *self, bool has_formulas) {
    size_t count = self->members.count;
    self->costs = arena_new(self->arena, self->losses->rows.count * (count + 1), sizeof(double));
    EACH(row, self->losses->rows) {
        size_t i = POSITION(row, self->losses->rows);
        uint64_t refusing = refusing_at(self->members, row->losses);
        double *costs = &self->costs[i * (count + 1)];
        for (size_t place = 0; place < count; place++) {
            size_t runs = rule_stand_in(place, refusing, count);
            costs[1 + place] = pain_of(row, row->losses[self->members.items[runs]]);
        }
        if (has_formulas)
            costs[0] = costs[1 + gs_cheapest(&self->predicted[i * count], (int)count, refusing)];
    }
}

/* Of these rows. Its leaves count the choices from `first`. */
static Tree tree_of(const RuleFitter *self, Positions rows, size_t first, Arena *arena) {
    SCOPED_ARENA(scratch);
    size_t choices = self->members.count + 1;
    TreeCases cases = {0};
    double worth = 0;
    EACH(i, rows) {
        const Observation *row = &self->losses->rows.items[*i];
        *LIST_ADD(&scratch, &cases) = (TreeCase){row->point, &self->costs[*i * choices + first]};
        worth += WORTH_A_SPLIT * fmin(row->weight, 1) / (double)rows.count;
    }
    return tree_fit(cases, self->losses->dimensions, choices - first, worth, arena);
}

static Positions rows_outside(const RuleFitter *self, size_t fold, Arena *arena) {
    Positions rows = {0};
    for (size_t i = 0; i < self->losses->rows.count; i++)
        if (i % FOLDS != fold)
            *LIST_ADD(arena, &rows) = i;
    return rows;
}

static double cross_validate(const RuleFitter *self, size_t first) {
    double cost = 0;
    for (size_t fold = 0; fold < FOLDS; fold++) {
        SCOPED_ARENA(arena);
        Tree tree = tree_of(self, rows_outside(self, fold, &arena), first, &arena);
        for (size_t i = fold; i < self->losses->rows.count; i += FOLDS)
            cost += self->costs[i * (self->members.count + 1) + first +
                                tree_leaf(tree, self->losses->rows.items[i].point)->variant];
    }
    return cost;
}

static DispatchRule fit_rule(const Losses *losses, Positions members, Arena *arena) {
    RuleFitter self = {losses, members, .arena = arena};
    Positions all = rows_outside(&self, FOLDS, arena);
    bool has_formulas = can_fit_formulas(losses, members);
    double alone = 0;
    if (has_formulas)
        fit_formulas(&self);
    set_costs(&self, has_formulas);
    EACH(i, all)
        alone += self.costs[*i * (members.count + 1)];
    double mixed = has_formulas ? cross_validate(&self, 0) : 0;
    if (!has_formulas || cross_validate(&self, 1) < fmin(alone, mixed))
        return (DispatchRule){tree_of(&self, all, 1, arena)};
    DispatchRule rule = {alone <= mixed ? (Tree){arena_new(arena, 1, sizeof(Node)), 1}
                                        : tree_of(&self, all, 0, arena)};
    EACH(node, rule.tree) {
        node->by_formula = !node->factors.count && node->variant == 0;
        node->variant -= node->variant > 0;
        rule.formulas = node->by_formula ? self.formulas : rule.formulas;
    }
    return rule;
}

Portfolio portfolio_resample(const Losses *losses, Positions members, Random *random,
                             Arena *arena) {
    RuleFitter self = {losses, members, .arena = arena};
    Positions rows = {0};
    while (rows.count < losses->rows.count)
        *LIST_ADD(arena, &rows) = random_below(random, losses->rows.count);
    set_costs(&self, false);
    return (Portfolio){members, {tree_of(&self, rows, 1, arena)}};
}

Portfolio portfolio_fit(const Losses *losses, Positions members, Arena *arena) {
    for (;;) {
        Portfolio portfolio = {members, fit_rule(losses, members, arena)};
        bool *is_used = arena_new(arena, members.count, sizeof *is_used);
        Positions used = {0};
        EACH(row, losses->rows)
            is_used[portfolio_choose(&portfolio, row->point, row->losses)] = true;
        EACH(member, members)
            if (is_used[POSITION(member, members)])
                *LIST_ADD(arena, &used) = *member;
        if (used.count == members.count)
            return portfolio;
        members = used;
    }
}
