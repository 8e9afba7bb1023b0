#include "search/formulas.h"

#include "search/regression.h"

#include <math.h>
#include <string.h>

/* A change must leave at most this share of the squared error. Each term that gets in takes about a
 * nanosecond of every choice. */
#define FOR_A_TERM 0.89
#define FOR_A_GUESS 0.75     /* that neither the grid nor the card suggests */
#define FOR_A_CONDITION 0.96 /* against the best term that has none */

enum {
    READINGS_FOR_A_TERM = 8,
    MOST_SLOTS = 1024,
    LARGEST_DIVISOR = 128,
    WIDEST_VECTOR = 32,
    MOST_STARTS = 32,
    MOST_TILINGS = 256,
    MOST_GUESSED_SIZES = 4 /* beyond these, guessing the grid takes longer than the tuning */
};

typedef struct {
    Regression regression;
    const Tiling *tiling;
    unsigned grid;  /* the sizes that the blocks span */
    Integers steps; /* that a loop might take */
    Model model;
} Fitter;

/* Tries a shape as the last term of `trial`, whose other terms are in the columns. */
static void try_last(Fitter *self, Model *trial, Shape shape, Model *best) {
    trial->shapes[trial->count - 1] = shape;
    regression_fit_last(&self->regression, trial);
    if (trial->error < best->error)
        *best = *trial;
}

static void try_waves(Fitter *self, Model *trial, Shape shape, Model *best) {
    try_last(self, trial, shape, best);
    shape.whole_waves = true;
    try_last(self, trial, shape, best);
}

static void try_grids(Fitter *self, Model *trial, Shape shape, Model *best) {
    static const int64_t resident[] = {1, 2, 3, 4, 6, 8, 12, 16, 32};
    try_last(self, trial, shape, best);
    shape.blocks = self->grid;
    for (size_t i = 0; self->grid && !(shape.passes & self->grid) && i < COUNT_OF(resident); i++) {
        shape.slots = resident[i] * self->tiling->sm_count;
        try_waves(self, trial, shape, best);
    }
}

/* Tries each shape that has these divisors. */
static void vary_shapes(Fitter *self, Model *trial, Point masks, Model *best) {
    unsigned all = (1u << self->regression.dimensions) - 1;
    for (unsigned passes = 0; passes <= all; passes++)
        if (__builtin_popcount(passes) <= 3 || passes == all || passes == (all & ~self->grid))
            try_grids(self, trial, (Shape){.passes = passes, .masks = masks}, best);
    try_last(self, trial, (Shape){.passes = all, .masks = masks, .by_elements = true}, best);
}

/* Tries each divisor of each size, with the others that the shape has. */
static void vary_divisors(Fitter *self, Model *trial, Shape start, Model *best) {
    for (size_t size = 0; size < self->regression.dimensions; size++)
        for (int64_t divisor = 1; divisor <= LARGEST_DIVISOR; divisor *= 2) {
            Shape shape = start;
            shape.masks.at[size] = divisor - 1;
            try_last(self, trial, shape, best);
        }
}

/* A kernel may have a quick path, for sizes that are all multiples of its tiles or its vectors. The
 * terms so far show the divisors, but the slow path may grow unlike any of them. */
static void try_divisors(Fitter *self, Model *trial, Model *best) {
    Model guess = {.error = INFINITY};
    double before = INFINITY;
    for (size_t term = 0; term + 1 < trial->count; term++)
        if (!shape_is_conditional(&trial->shapes[term]))
            vary_divisors(self, trial, trial->shapes[term], &guess);
    for (size_t i = 1; i < self->regression.dimensions && guess.error < before; i++) {
        before = guess.error;
        vary_divisors(self, trial, guess.shapes[trial->count - 1], &guess);
    }
    if (isinf(guess.error))
        return;
    vary_shapes(self, trial, guess.shapes[trial->count - 1].masks, &guess);
    vary_divisors(self, trial, guess.shapes[trial->count - 1], &guess);
    if (guess.error < FOR_A_CONDITION * best->error)
        *best = guess;
}

/* The card may hold another number of blocks than its SMs suggest. */
static void try_slots(Fitter *self, Model *trial, Model *best) {
    Shape shape = best->shapes[trial->count - 1];
    Model guess = *best;
    shape.whole_waves = false;
    for (shape.slots = 2; shape.blocks && shape.slots <= MOST_SLOTS; shape.slots++)
        try_waves(self, trial, shape, &guess);
    if (guess.error < FOR_A_GUESS * best->error)
        *best = guess;
}

/* The model with the best term that could be added. */
static Model extended(Fitter *self, Model model, bool guesses) {
    Model best = {.error = INFINITY};
    regression_fit(&self->regression, &model);
    model.count++;
    vary_shapes(self, &model, (Point){0}, &best);
    try_divisors(self, &model, &best);
    if (guesses)
        try_slots(self, &model, &best);
    return best;
}

/* An early term is a compromise, which later ones may make needless or show a better form for. */
static void review_terms(Fitter *self, bool guesses) {
    for (size_t term = self->model.count; term-- > 1;) {
        Model without = self->model;
        without.count--;
        memmove(&without.shapes[term], &without.shapes[term + 1],
                (without.count - term) * sizeof(Shape));
        regression_fit(&self->regression, &without);
        Model other = FOR_A_TERM * without.error < self->model.error
                          ? without
                          : extended(self, without, guesses);
        if (other.count < self->model.count ? isfinite(other.error)
                                            : other.error < self->model.error)
            self->model = other;
    }
}

static void review_tiles(Fitter *self) {
    for (size_t size = 0; size < self->regression.dimensions; size++) {
        Model best = self->model;
        EACH(step, self->steps) {
            Model trial = self->model;
            trial.tiles[size] = *step;
            regression_fit(&self->regression, &trial);
            best = trial.error < best.error ? trial : best;
        }
        if (best.error < (self->tiling->tiles[size] ? FOR_A_GUESS : FOR_A_TERM) * self->model.error)
            self->model = best;
    }
}

static void grow(Fitter *self, bool reviews_tiles) {
    size_t most = LESSER(MOST_TERMS, 1 + self->regression.readings.count / READINGS_FOR_A_TERM);
    for (int step = 0; step < 2 * MOST_TERMS && self->model.count < most; step++) {
        Model larger = extended(self, self->model, false);
        if (!(larger.error < FOR_A_TERM * self->model.error))
            return;
        self->model = larger;
        if (reviews_tiles)
            review_tiles(self);
        review_terms(self, false);
    }
}

/* Terms that grew around a wrong tile fit the right one badly, so each gets a start of its own. */
static void regrow(Fitter *self) {
    Model best = self->model;
    size_t starts = 0;
    for (size_t size = 0; size < self->regression.dimensions; size++)
        EACH(step, self->steps) {
            if (self->grid >> size & 1 || starts++ >= MOST_STARTS)
                break;
            self->model = best;
            self->model.count = 1;
            self->model.tiles[size] = *step;
            regression_fit(&self->regression, &self->model);
            grow(self, false);
            best = self->model.error < FOR_A_TERM * best.error ? self->model : best;
        }
    self->model = best;
}

static void refine(Fitter *self) {
    review_terms(self, true);
    grow(self, true);
}

/* The best model of two terms whose tiles are all values of parameters. */
static Model with_likeliest_tiles(Fitter *self, Model start) {
    size_t values = self->tiling->numbers.count;
    double ways = pow((double)values, (double)self->regression.dimensions);
    start.count = 1;
    Model best = extended(self, start, false);
    for (size_t way = 0; ways <= MOST_TILINGS && (double)way < ways; way++) {
        for (size_t size = 0, rest = way; size < self->regression.dimensions;
             size++, rest /= values)
            start.tiles[size] = self->tiling->numbers.items[rest % values];
        Model trial = extended(self, start, false);
        best = trial.error < best.error ? trial : best;
    }
    return best;
}

/* A launcher has no grid, and a persistent kernel's shows no tiles. Their work still comes in
 * waves, which most often span all the sizes, or all but one. */
static void guess_grid(Fitter *self) {
    unsigned all = (1u << self->regression.dimensions) - 1;
    Model start = self->model;
    Model best = start;
    for (size_t left_out = 0; left_out <= self->regression.dimensions; left_out++) {
        self->grid = all & ~(1u << left_out);
        self->model = with_likeliest_tiles(self, start);
        if (isinf(self->model.error))
            continue;
        grow(self, false);
        refine(self);
        best = self->model.error < FOR_A_TERM * best.error ? self->model : best;
    }
    self->model = best;
}

static Positions positions_of(unsigned set, Arena *arena) {
    Positions positions = {0};
    for (; set; set &= set - 1)
        *LIST_ADD(arena, &positions) = (size_t)__builtin_ctz(set);
    return positions;
}

static Formula formula_of(const Model *model, size_t dimensions, Arena *arena) {
    Formula formula = {0};
    for (size_t size = 0; size < dimensions; size++)
        *LIST_ADD(arena, &formula.tiles) = model->tiles[size];
    for (size_t i = 0; i < model->count; i++) {
        const Shape *shape = &model->shapes[i];
        Term term = {round_to_digits(model->weights[i], 5),
                     positions_of(shape->blocks, arena),
                     positions_of(shape->passes, arena),
                     shape->slots,
                     shape->whole_waves,
                     .by_elements = shape->by_elements};
        for (size_t size = 0; shape_is_conditional(shape) && size < dimensions; size++)
            *LIST_ADD(arena, &term.unless_multiples_of) = shape->masks.at[size] + 1;
        *LIST_ADD(arena, &formula.terms) = term;
    }
    return formula;
}

void integers_add_once(Integers *list, Arena *arena, int64_t number) {
    EACH(known, *list)
        if (*known == number)
            return;
    *LIST_ADD(arena, list) = number;
}

/* A loop may step by a parameter, or by that many vectors. */
static void read_tiling(Fitter *self, Arena *arena) {
    for (size_t size = 0; size < self->regression.dimensions; size++) {
        self->model.tiles[size] = GREATER(self->tiling->tiles[size], 1);
        self->grid |= (unsigned)(self->tiling->tiles[size] > 0) << size;
    }
    EACH(number, self->tiling->numbers)
        for (int64_t width = 1; width <= WIDEST_VECTOR; width *= 2)
            integers_add_once(&self->steps, arena, *number * width);
}

Formula formula_fit(Readings readings, size_t dimensions, const Tiling *tiling, Arena *arena) {
    SCOPED_ARENA(scratch);
    Fitter self = {regression_of(readings, dimensions, &scratch), tiling, .model.count = 1};
    read_tiling(&self, &scratch);
    regression_fit(&self.regression, &self.model);
    grow(&self, true);
    regrow(&self);
    refine(&self);
    if (!self.grid && dimensions <= MOST_GUESSED_SIZES)
        guess_grid(&self);
    regression_predict_left_out(&self.regression, &self.model);
    return formula_of(&self.model, dimensions, arena);
}
