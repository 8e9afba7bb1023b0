#include "search/regression.h"

#include <math.h>
#include <string.h>

#define EXACT 1e-9

Regression regression_of(Readings readings, size_t dimensions, Arena *arena) {
    size_t rows = readings.count;
    Regression self = {readings, dimensions};
    self.roots = arena_new(arena, rows, sizeof(double));
    self.scales = arena_new(arena, rows, sizeof(double));
    self.products = arena_new(arena, rows << dimensions, sizeof(double));
    self.blocks = arena_new(arena, rows << dimensions, sizeof(uint64_t));
    self.elements = arena_new(arena, rows, sizeof(double));
    for (size_t i = 0; i < MOST_TERMS; i++)
        self.columns[i] = arena_new(arena, rows, sizeof(double));
    for (size_t i = 0; i < rows; i++) {
        self.roots[i] = sqrt(readings.items[i].weight);
        self.scales[i] = self.roots[i] / readings.items[i].cost;
        self.products[i] = 1; /* of the empty set */
        self.blocks[i] = 1;
        self.elements[i] = 1;
        for (size_t size = 0; size < dimensions; size++)
            self.elements[i] *= (double)readings.items[i].point.at[size];
    }
    return self;
}

static void count_tiles(Regression *self, const Model *model) {
    size_t rows = self->readings.count;
    for (size_t set = 1; set < (size_t)1 << self->dimensions; set++) {
        int size = __builtin_ctzl(set);
        for (size_t i = 0; i < rows; i++) {
            size_t rest = (set & (set - 1)) * rows + i;
            uint64_t count = gs_blocks(self->readings.items[i].point.at[size], model->tiles[size]);
            self->products[set * rows + i] = self->products[rest] * (double)count;
            self->blocks[set * rows + i] = self->blocks[rest] * count;
        }
    }
}

bool shape_is_conditional(const Shape *shape) {
    return memcmp(&shape->masks, &(Point){0}, sizeof(Point)) != 0;
}

static bool is_spared(const Regression *self, const Shape *shape, const Point *point) {
    int64_t remainders = 0;
    for (size_t size = 0; size < self->dimensions; size++)
        remainders |= point->at[size] & shape->masks.at[size];
    return !remainders;
}

static void fill_column(Regression *self, size_t term, Shape shape) {
    size_t rows = self->readings.count;
    bool is_conditional = shape_is_conditional(&shape);
    const double *passes =
        shape.by_elements ? self->elements : &self->products[shape.passes * rows];
    for (size_t i = 0; i < rows; i++)
        self->columns[term][i] =
            is_conditional && is_spared(self, &shape, &self->readings.items[i].point)
                ? 0
                : gs_occupied(self->blocks[shape.blocks * rows + i], shape.slots,
                              shape.whole_waves) *
                      passes[i] * self->scales[i];
}

static double dot(const double *left, const double *right, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += left[i] * right[i];
    return sum;
}

/* Least squares, given the columns, and the factor's rows before `first`. */
static void solve(const Regression *self, Model *model, size_t first) {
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

void regression_fit(Regression *self, Model *model) {
    count_tiles(self, model);
    for (size_t i = 0; i < model->count; i++)
        fill_column(self, i, model->shapes[i]);
    solve(self, model, 0);
}

void regression_fit_last(Regression *self, Model *model) {
    size_t last = model->count - 1;
    fill_column(self, last, model->shapes[last]);
    solve(self, model, last);
}

/* Without its own row, a reading's residual grows by the inverse of one less its leverage. */
void regression_predict_left_out(Regression *self, Model *model) {
    regression_fit(self, model);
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
