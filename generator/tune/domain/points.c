#include "tune/domain/points.h"

#include "tune/cost.h"

#include <math.h>

/* A size is made smaller until it is within these. */
#define TIMED_BYTES 6e8
#define TIMED_S 2.0

enum { ROUND = 128 };

static size_t dimensions(const PointSource *self) {
    return self->timings->tuner->job->domain.count;
}

/* `where` runs from 0 to 1 along each size, on a logarithmic scale. Sizes in use are often round,
 * and some variants are quicker there, so those with a bit in `round` are made so. */
static Point point_at(const PointSource *self, const double *where, unsigned round) {
    Point point = {0};
    EACH(span, self->timings->tuner->job->domain) {
        size_t i = POSITION(span, self->timings->tuner->job->domain);
        double value = (double)GREATER(span->first, 1) *
                       pow((double)span->last / (double)GREATER(span->first, 1), where[i]);
        int64_t unit = round >> i & 1 ? ROUND : 1;
        while (unit > 1 && (double)unit > value / 2)
            unit /= 2;
        point.at[i] = span_nearest(*span, (double)unit * rint(value / (double)unit));
    }
    return point;
}

static double volume(const PointSource *self, const MeasuredSize *measured_size) {
    double product = measured_size && !isnan(measured_size->best);
    for (size_t i = 0; measured_size && i < dimensions(self); i++)
        product *= (double)GREATER(measured_size->point.at[i], 1);
    return product;
}

/* It is the measure of what others would cost. NULL until something has passed. */
static const MeasuredSize *largest_measured(const PointSource *self) {
    const MeasuredSize *largest = NULL;
    EACH(measured_size, self->timings->sizes)
        largest = volume(self, *measured_size) > volume(self, largest) ? *measured_size : largest;
    return largest;
}

static KnownCost known_cost_of(const PointSource *self, const MeasuredSize *measured_size) {
    return (KnownCost){timings_size(self->timings, measured_size->point),
                       measured_size->reference_ms + 10 * measured_size->ms};
}

static bool is_affordable(PointSource *self, Point point) {
    const MeasuredSize *largest = largest_measured(self);
    return !largest ||
           size_is_affordable(self->timings->tuner, &largest->winner, known_cost_of(self, largest),
                              timings_size(self->timings, point), TIMED_BYTES, TIMED_S);
}

static Point affordable_point(PointSource *self, double *where, unsigned round) {
    for (int tries = 0; tries < 32 && !is_affordable(self, point_at(self, where, round)); tries++)
        for (size_t i = 0; i < dimensions(self); i++)
            where[i] *= 0.96;
    return point_at(self, where, round);
}

/* If the sizes were always round together, a rule could not tell which of them matters. */
static unsigned draw_round(PointSource *self) {
    return (unsigned)random_below(&self->random, 1u << dimensions(self));
}

/* Steps by powers of the generalised golden ratio, which cover a cube evenly however few are taken.
 * The first is the middle. */
Point points_next(PointSource *self) {
    double where[GS_MAX_SIZES] = {0};
    double ratio = 2;
    for (int i = 0; i < 32; i++)
        ratio = pow(1 + ratio, 1 / ((double)dimensions(self) + 1));
    for (size_t i = 0; i < dimensions(self); i++)
        where[i] = fmod(0.5 + (double)self->drawn / pow(ratio, (double)i + 1), 1);
    return affordable_point(self, where, self->drawn++ % 8 ? draw_round(self) : ~0u);
}

Point points_random(PointSource *self) {
    double where[GS_MAX_SIZES] = {0};
    for (size_t i = 0; i < dimensions(self); i++)
        where[i] = random_real(&self->random);
    return affordable_point(self, where, draw_round(self));
}

/* Among more than three sizes, the later ones move with the first three. */
Point points_corner(PointSource *self, size_t number, double inset, bool is_round) {
    double where[GS_MAX_SIZES] = {0};
    for (size_t i = 0; i < dimensions(self); i++)
        where[i] = number >> i % 3 & 1 ? 1 - inset : inset;
    return affordable_point(self, where, is_round ? ~0u : 0);
}

size_t points_corner_count(const PointSource *self) {
    return (size_t)1 << LESSER(dimensions(self), 3);
}

double points_largeness(const PointSource *self, Point point) {
    Point first = point_at(self, (double[GS_MAX_SIZES]){0}, 0);
    Point last = {0};
    EACH(span, self->timings->tuner->job->domain)
        last.at[POSITION(span, self->timings->tuner->job->domain)] = span->last;
    return fmin(point_distance(first, point) / fmax(point_distance(first, last), 1e-9), 1);
}
