#include "device/pattern.h"

#include "base/parallel.h"

#include <math.h>

enum { TIED_VALUES = 4, RUN_OF_ZEROS = 64 };

/* A random real's ends are kept as doubles. */
static double end_of(gs_type part, gs_bits end) {
    return gs_value(gs_is_real(part) ? GS_F64 : part, end);
}

bool pattern_applies(Pattern pattern, const Argument *argument) {
    gs_fill fill = fill_rule(&argument->fill);
    gs_type part = gs_part_of(argument->type);
    bool needs_zero = pattern == PATTERN_SOME_ZEROS || pattern == PATTERN_ZEROS;
    return argument_is(argument, GS_DATA) && fill.kind == GS_FILL_RANDOM &&
           (!needs_zero || (end_of(part, fill.low) <= 0 && end_of(part, fill.high) >= 0));
}

static gs_bits element_at_end(gs_type part, gs_bits end) {
    return gs_is_real(part) ? gs_bits_of_real(part, end_of(part, end)) : end;
}

/* Zeros come singly and in runs, since a kernel may skip work only where a whole vector is 0. */
static bool is_zeroed(uint64_t seed, size_t index) {
    return gs_random(seed, index) % 4 == 0 || gs_random(~seed, index / RUN_OF_ZEROS) % 8 == 0;
}

typedef struct {
    Pattern pattern;
    const Argument *argument;
    void *data;
    double share; /* of a nudge */
} Change;

/* Ties are copied from the first few values, which no thread writes. */
static void apply_to_range(void *context, size_t first, size_t end) {
    const Change *change = context;
    Pattern pattern = change->pattern;
    void *data = change->data;
    gs_fill fill = fill_rule(&change->argument->fill);
    gs_type part = gs_part_of(change->argument->type);
    gs_bits ends[] = {element_at_end(part, fill.low), element_at_end(part, fill.high)};
    uint64_t seed = gs_random(fill.seed, pattern);
    for (size_t i = first; i < end; i++) {
        uint64_t draw = gs_random(seed, i);
        if (pattern == PATTERN_ENDS || pattern == PATTERN_HIGHEST)
            gs_store(part, data, i, ends[pattern == PATTERN_HIGHEST || draw % 2]);
        else if (pattern == PATTERN_TIES && i >= TIED_VALUES)
            gs_store(part, data, i, gs_load(part, data, draw % TIED_VALUES));
        else if (pattern == PATTERN_ZEROS || (pattern == PATTERN_SOME_ZEROS && is_zeroed(seed, i)))
            gs_store(part, data, i, 0);
    }
}

void pattern_apply(Pattern pattern, const Argument *argument, void *data) {
    if (pattern != PATTERN_NONE && pattern_applies(pattern, argument))
        parallel_ranges(argument_parts(argument), apply_to_range,
                        &(Change){pattern, argument, data});
}

/* Rounding is dithered, or else a nudge of less than a narrow type's step would always be lost. */
static void nudge_range(void *context, size_t first, size_t end) {
    const Change *change = context;
    const Argument *argument = change->argument;
    gs_type part = gs_part_of(argument->type);
    bool keeps_ties = change->pattern == PATTERN_TIES || change->pattern == PATTERN_ENDS;
    for (size_t i = first; i < end; i++) {
        gs_bits bits = gs_load(part, change->data, i);
        double value = gs_value(part, bits);
        if (value == 0 || !isfinite(value))
            continue;
        uint64_t draw = gs_random((uint64_t)argument->fill.seed, keeps_ties ? bits : ~i);
        double step = ldexp(1, ilogb(value) - gs_fraction_bits(part));
        double growth = 2 * change->share * fabs(value) * (double)(draw >> 32) * 0x1p-32;
        double dither = step * ((double)(uint32_t)draw * 0x1p-32 - 0.5);
        gs_store(part, change->data, i, gs_bits_of_real(part, value + growth + dither));
    }
}

void pattern_nudge(Pattern pattern, double share, const Argument *argument, void *data) {
    if (gs_is_real(gs_part_of(argument->type)))
        parallel_ranges(argument_parts(argument), nudge_range,
                        &(Change){pattern, argument, data, share});
}
