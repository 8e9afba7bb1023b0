/* A domain of sizes. */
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

extern const Schema as_domain;

Point point_of(Size size, Strings names);
Size point_size(Point point, Strings names, Arena *arena);
/* The value of the span that is nearest to this. */
int64_t span_nearest(Span span, double value);
