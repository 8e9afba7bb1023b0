#include "tune/domain/tiling.h"

enum { LARGEST_STEP = 1 << 14 };

/* 0 where the script gives no plan. */
static double blocks_at(const Tuner *tuner, const Config *config, Point point) {
    SCOPED_ARENA(arena);
    Plan plan = {0};
    Result shape = {0};
    Place place = tuner_place(tuner, point_size(point, tuner->job->size_names, &arena));
    if (job_plan(tuner->job, config, place, PLAN_PLAIN, &plan, &arena, &(Error){0}))
        plan_note_shape(&plan, &shape);
    return shape.blocks;
}

/* The largest value of one size, up to `last`, that has no more blocks than the point has. */
static int64_t end_of_tile(const Tuner *tuner, const Config *config, Point point, size_t size,
                           int64_t last) {
    double blocks = blocks_at(tuner, config, point);
    int64_t within = point.at[size];
    for (int64_t beyond = last + 1; beyond - within > 1;) {
        point.at[size] = within + LESSER((beyond - within) / 2, within);
        double there = blocks_at(tuner, config, point);
        *(there > 0 && there <= blocks ? &within : &beyond) = point.at[size];
    }
    return within;
}

/* Each size is left at the end of a tile, so a grid over a product gives its tile to one alone. */
Tiling tiling_of(const Tuner *tuner, const Config *config, Arena *arena) {
    const Job *job = tuner->job;
    Tiling tiling = {.sm_count = GREATER(tuner->hardware->facts.sm_count, 1)};
    Point point = {0};
    EACH(span, job->domain)
        point.at[POSITION(span, job->domain)] = GREATER(span->first, 1);
    for (size_t size = job->domain.count; size--;) {
        int64_t last = job->domain.items[size].last;
        int64_t end = end_of_tile(tuner, config, point, size, last);
        Point next = point;
        next.at[size] = end + 1;
        if (end >= last || blocks_at(tuner, config, next) == 0)
            continue;
        int64_t next_end = end_of_tile(tuner, config, next, size, last);
        tiling.tiles[size] = next_end < last ? next_end - end : end;
        point.at[size] = end;
    }
    EACH(parameter, job->parameters) {
        Value value = parameter->values.items[config->index[POSITION(parameter, job->parameters)]];
        if (value.kind == VALUE_INTEGER && value.integer > 1 && value.integer <= LARGEST_STEP)
            integers_add_once(&tiling.numbers, arena, value.integer);
    }
    return tiling;
}
