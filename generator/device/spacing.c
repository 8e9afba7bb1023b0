#include "device/spacing.h"

static char *spread_input(const Argument *argument, const void *dense, Arena *arena) {
    gs_layout layout = argument_layout(argument);
    char *data =
        memset(arena_new(arena, argument_bytes(argument) + 1, 1), 0xFF, argument_bytes(argument));
    gs_scatter(layout, gs_size_of(argument->type), data, dense);
    return data;
}

void spacing_fold(const Argument *spaced, void *dense) {
    SCOPED_ARENA(arena);
    if (spaced->strided.count)
        gs_fold(argument_layout(spaced), gs_size_of(spaced->type), dense,
                arena_new(&arena, argument_bytes(spaced), 1));
}

/* Its gaps repeat the right values, so that a tolerance which follows their size stays the same. */
static char *spread_output(const Argument *argument, const char *dense, Arena *arena) {
    gs_layout layout = argument_layout(argument);
    size_t bytes = gs_size_of(argument->type);
    size_t whole = (size_t)gs_count_of(layout) * bytes;
    char *data = arena_new(arena, argument_bytes(argument) + 1, 1);
    for (size_t done = 0; done < argument_bytes(argument); done += whole)
        memcpy(data + done, dense, LESSER(whole, argument_bytes(argument) - done));
    gs_scatter(layout, bytes, data, dense);
    return data;
}

static char *poison_for(const Argument *argument, const void *want, Arena *arena) {
    gs_layout layout = argument_layout(argument);
    gs_type part = gs_part_of(argument->type);
    size_t parts = (size_t)gs_count_of(layout) * gs_parts_in(argument->type);
    char *poison = arena_new(arena, parts + 1, gs_size_of(part));
    for (size_t i = 0; i < parts; i++)
        gs_store(part, poison, i, gs_poison(part, gs_load(part, want, i)));
    return poison;
}

Dataset spacing_spread(const Dataset *dense, Arguments spaced, Arena *arena) {
    Dataset spread = *dense;
    EACH(argument, spaced) {
        size_t i = POSITION(argument, spaced);
        gs_layout layout = argument_layout(argument);
        if (argument->strided.count && !dense->want[i])
            spread.given[i] = spread_input(argument, dense->given[i], arena);
        if (!argument->strided.count || !dense->want[i])
            continue;
        spread.want[i] = spread_output(argument, dense->want[i], arena);
        spread.given[i] = arena_copy(arena, spread.want[i], argument_bytes(argument));
        gs_scatter(layout, gs_size_of(argument->type), spread.given[i],
                   dense->given[i] ? dense->given[i] : poison_for(argument, dense->want[i], arena));
    }
    return spread;
}
