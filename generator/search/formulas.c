#include "search/formulas.h"

#include <math.h>
#include <string.h>

/* A change must leave at most this share of the squared error. */
#define FOR_A_TERM 0.85
#define FOR_A_GUESS 0.75 /* that neither the grid nor the card suggests */
#define EXACT 1e-9

enum {
    MOST_TERMS = 6,
    READINGS_FOR_A_TERM = 8,
    MOST_SLOTS = 1024,
    LARGEST_DIVISOR = 128,
    WIDEST_VECTOR = 32,
    MOST_STARTS = 32
};

/* A Term, with a bit for each size. */
typedef struct {
    unsigned blocks;
    unsigned passes;
    int64_t slots;
    bool whole_waves;
    int64_t divisor;
    size_t of;
    bool by_elements;
} Shape;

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
    const Tiling *tiling;
    unsigned grid;
    LIST(int64_t) steps; /* that a loop might take */
    double *roots;       /* of the readings' weights */
    double *products;    /* of the counts of tiles, for each set of sizes and each reading */
    double *elements;    /* the product of each reading's sizes */
    double *columns[MOST_TERMS];
    Model model;
} Fitter;

static void count_tiles(Fitter *self, const Model *model) {
    size_t rows = self->readings.count;
    for (size_t set = 0; set < (size_t)1 << self->dimensions; set++) {
        int size = set ? __builtin_ctzl(set) : 0;
        for (size_t i = 0; i < rows; i++)
            self->products[set * rows + i] =
                set ? self->products[(set & (set - 1)) * rows + i] *
                          gs_tiles(self->readings.items[i].point.at[size], model->tiles[size])
                    : 1;
    }
}

static void fill_column(Fitter *self, size_t term, Shape shape) {
    size_t rows = self->readings.count;
    const double *passes =
        shape.by_elements ? self->elements : &self->products[shape.passes * rows];
    for (size_t i = 0; i < rows; i++) {
        const Reading *reading = &self->readings.items[i];
        self->columns[term][i] = shape.divisor && reading->point.at[shape.of] % shape.divisor == 0
                                     ? 0
                                     : gs_occupied(self->products[shape.blocks * rows + i],
                                                   shape.slots, shape.whole_waves) *
                                           passes[i] * self->roots[i] / reading->cost;
    }
}

static double dot(const double *left, const double *right, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += left[i] * right[i];
    return sum;
}

/* Least squares, given the columns, and the factor's rows before `first`. The error is infinite if
 * a term adds nothing to the others, or would take time away. */
static void solve(const Fitter *self, Model *model, size_t first) {
    size_t rows = self->readings.count;
    double *weights = model->weights;
    model->error = INFINITY;
    for (size_t i = first; i < model->count; i++)
        for (size_t k = 0; k <= i; k++) {
            double whole = dot(self->columns[i], self->columns[k], rows);
            double rest = whole - dot(model->factor[i], model->factor[k], k);
            if (k == i && !(rest > 1e-9 * whole))
                return;
            model->factor[i][k] = k == i ? sqrt(rest) : rest / model->factor[k][k];
        }
    for (size_t i = 0; i < model->count; i++)
        weights[i] =
            (dot(self->columns[i], self->roots, rows) - dot(model->factor[i], weights, i)) /
            model->factor[i][i];
    double error = dot(self->roots, self->roots, rows) - dot(weights, weights, model->count);
    for (size_t i = model->count; i--;) {
        for (size_t k = i + 1; k < model->count; k++)
            weights[i] -= model->factor[k][i] * weights[k];
        weights[i] /= model->factor[i][i];
        if (weights[i] < 0)
            return;
    }
    model->error = fmax(error, EXACT);
}

static void refit(Fitter *self, Model *model) {
    count_tiles(self, model);
    for (size_t i = 0; i < model->count; i++)
        fill_column(self, i, model->shapes[i]);
    solve(self, model, 0);
}

/* Tries a shape as the last term of `trial`, whose other terms are in the columns. */
static void try_last(Fitter *self, Model *trial, Shape shape, double share, Model *best) {
    size_t last = trial->count - 1;
    fill_column(self, last, trial->shapes[last] = shape);
    solve(self, trial, last);
    if (trial->error < share * best->error)
        *best = *trial;
}

static void try_waves(Fitter *self, Model *trial, Shape shape, double share, Model *best) {
    try_last(self, trial, shape, share, best);
    shape.whole_waves = true;
    try_last(self, trial, shape, share, best);
}

static void try_shapes(Fitter *self, Model *trial, unsigned passes, Model *best) {
    static const int64_t resident[] = {1, 2, 3, 4, 6, 8, 12, 16, 32};
    try_last(self, trial, (Shape){.passes = passes}, 1, best);
    for (size_t i = 0; self->grid && !(passes & self->grid) && i < COUNT_OF(resident); i++)
        try_waves(self, trial, (Shape){self->grid, passes, resident[i] * self->tiling->sm_count}, 1,
                  best);
}

/* A size that is no multiple of a vector or a tile may take a slower path through any term. */
static void try_divisors(Fitter *self, Model *trial, Model *best) {
    for (size_t term = 0; term + 1 < trial->count; term++) {
        Shape shape = trial->shapes[term];
        bool is_plain = !shape.divisor;
        for (shape.of = 0; is_plain && shape.of < self->dimensions; shape.of++)
            for (shape.divisor = 2; shape.divisor <= LARGEST_DIVISOR; shape.divisor *= 2)
                try_last(self, trial, shape, FOR_A_TERM, best);
    }
}

/* The card may hold another number of blocks than its SMs suggest. */
static void try_slots(Fitter *self, Model *trial, Model *best) {
    Shape shape = best->shapes[trial->count - 1];
    Model guess = *best;
    shape.whole_waves = false;
    for (shape.slots = 2; shape.blocks && shape.slots <= MOST_SLOTS; shape.slots++)
        try_waves(self, trial, shape, 1, &guess);
    if (guess.error < FOR_A_GUESS * best->error)
        *best = guess;
}

/* The model with the best term that could be added. */
static Model extended(Fitter *self, Model model, bool guesses) {
    unsigned all = (1u << self->dimensions) - 1;
    Model best = {.error = INFINITY};
    refit(self, &model);
    model.count++;
    for (unsigned passes = 0; passes <= all; passes++)
        if (__builtin_popcount(passes) <= 3 || passes == all || passes == (all & ~self->grid))
            try_shapes(self, &model, passes, &best);
    try_last(self, &model, (Shape){.passes = all, .by_elements = true}, 1, &best);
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
        refit(self, &without);
        Model other = FOR_A_TERM * without.error < self->model.error
                          ? without
                          : extended(self, without, guesses);
        if (other.count < self->model.count ? isfinite(other.error)
                                            : other.error < self->model.error)
            self->model = other;
    }
}

static void review_tiles(Fitter *self) {
    for (size_t size = 0; size < self->dimensions; size++) {
        Model best = self->model;
        EACH(step, self->steps) {
            Model trial = self->model;
            trial.tiles[size] = *step;
            refit(self, &trial);
            best = trial.error < best.error ? trial : best;
        }
        if (best.error < (self->grid >> size & 1 ? FOR_A_GUESS : FOR_A_TERM) * self->model.error)
            self->model = best;
    }
}

static void grow(Fitter *self, bool reviews_tiles) {
    size_t most = LESSER(MOST_TERMS, 1 + self->readings.count / READINGS_FOR_A_TERM);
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
    for (size_t size = 0; size < self->dimensions; size++)
        EACH(step, self->steps) {
            if (self->grid >> size & 1 || starts++ >= MOST_STARTS)
                break;
            self->model = best;
            self->model.count = 1;
            self->model.tiles[size] = *step;
            refit(self, &self->model);
            grow(self, false);
            best = self->model.error < FOR_A_TERM * best.error ? self->model : best;
        }
    self->model = best;
}

/* Without its own row, a reading's residual grows by the inverse of one less its leverage. */
static void predict_left_out(Fitter *self) {
    const Model *model = &self->model;
    refit(self, &self->model);
    EACH(reading, self->readings) {
        size_t row = POSITION(reading, self->readings);
        double solved[MOST_TERMS];
        double fitted = 0;
        for (size_t i = 0; i < model->count; i++) {
            solved[i] =
                (self->columns[i][row] - dot(model->factor[i], solved, i)) / model->factor[i][i];
            fitted += model->weights[i] * self->columns[i][row] / self->roots[row];
        }
        double rest = fmax(1 - dot(solved, solved, model->count), 0.1);
        reading->predicted = reading->cost * fmax(1 - (1 - fitted) / rest, 0.01);
    }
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
        *LIST_ADD(arena, &formula.terms) = (Term){round_to_digits(model->weights[i], 5),
                                                  positions_of(shape->blocks, arena),
                                                  positions_of(shape->passes, arena),
                                                  shape->slots,
                                                  shape->whole_waves,
                                                  shape->divisor,
                                                  shape->of,
                                                  shape->by_elements};
    }
    return formula;
}

static void add_step(Fitter *self, int64_t step, Arena *arena) {
    EACH(known, self->steps)
        if (*known == step)
            return;
    *LIST_ADD(arena, &self->steps) = step;
}

/* A loop may step by a parameter, or by that many vectors. */
static void read_tiling(Fitter *self, Arena *arena) {
    for (size_t size = 0; size < self->dimensions; size++) {
        self->model.tiles[size] = GREATER(self->tiling->tiles[size], 1);
        self->grid |= (unsigned)(self->tiling->tiles[size] > 0) << size;
    }
    EACH(number, self->tiling->numbers)
        for (int64_t width = 1; width <= WIDEST_VECTOR; width *= 2)
            add_step(self, *number * width, arena);
}

static void prepare_rows(Fitter *self, Arena *arena) {
    size_t rows = self->readings.count;
    self->roots = arena_new(arena, rows, sizeof(double));
    self->products = arena_new(arena, rows << self->dimensions, sizeof(double));
    self->elements = arena_new(arena, rows, sizeof(double));
    for (size_t i = 0; i < MOST_TERMS; i++)
        self->columns[i] = arena_new(arena, rows, sizeof(double));
    for (size_t i = 0; i < rows; i++) {
        self->roots[i] = sqrt(self->readings.items[i].weight);
        self->elements[i] = 1;
        for (size_t size = 0; size < self->dimensions; size++)
            self->elements[i] *= (double)self->readings.items[i].point.at[size];
    }
}

Formula formula_fit(Readings readings, size_t dimensions, const Tiling *tiling, Arena *arena) {
    SCOPED_ARENA(scratch);
    Fitter self = {readings, dimensions, tiling, .model.count = 1};
    read_tiling(&self, &scratch);
    prepare_rows(&self, &scratch);
    refit(&self, &self.model);
    grow(&self, true);
    regrow(&self);
    review_terms(&self, true);
    grow(&self, true);
    predict_left_out(&self);
    return formula_of(&self.model, dimensions, arena);
}
