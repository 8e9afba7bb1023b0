/* Sizes of our own choosing within a domain. Each is small enough to be timed. */
#pragma once

#include "tune/domain/timings.h"

typedef struct {
    Timings *timings;
    Random random;
    uint64_t drawn;
} PointSource;

/* The next of a series that covers the domain evenly. */
Point points_next(PointSource *self);
Point points_random(PointSource *self);
/* `inset` is a share of each side, in logarithms. Round sizes are multiples of a power of two. */
Point points_corner(PointSource *self, size_t number, double inset, bool is_round);
/* From 0 at the domain's smallest corner to 1 at its largest, in logarithms. */
double points_largeness(const PointSource *self, Point point);
size_t points_corner_count(const PointSource *self);
