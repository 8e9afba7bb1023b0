/* `data`: other sets of inputs, in turn, on modules that stay loaded. A stated fill is the
 * contract, so its buffer stays inside it. A buffer with no stated fill may hold anything. */
#include "tune/checks/checks.h"

#include "device/pattern.h"

#include <stdint.h>

#define EVERY_BUFFER SIZE_MAX

typedef enum {
    RANGE_OWN,
    RANGE_SIGNED,
    RANGE_LARGE,
    RANGE_NEGATIVE,
    RANGE_HUGE,
    RANGE_SMALL,
    RANGE_WHOLE, /* of an integer type */
} FillRange;

typedef struct {
    const char *values;
    FillRange range;
    Pattern pattern;
} DataSet;

static const DataSet sets[] = {
    {"other random values"},
    {"values of both signs", RANGE_SIGNED},
    {"large values", RANGE_LARGE},
    {"large negative values", RANGE_NEGATIVE},
    {"values up to a million", RANGE_HUGE},
    {"small values", RANGE_SMALL},
    {"integers from the type's whole range", RANGE_WHOLE},
    {"values at the ends of their range", RANGE_OWN, PATTERN_ENDS},
    {"values at the top of their range", RANGE_OWN, PATTERN_HIGHEST},
    {"some zeros", RANGE_OWN, PATTERN_SOME_ZEROS},
    {"only zeros", RANGE_OWN, PATTERN_ZEROS},
    {"many ties", RANGE_OWN, PATTERN_TIES},
};

typedef struct {
    const DataSet *set;
    size_t buffer; /* that gets the set's range */
} Variation;

static bool is_wide(gs_type part) {
    return gs_is_real(part) && gs_exponent_bits(part) >= 8;
}

static bool can_take(const Argument *argument, FillRange range) {
    gs_type part = gs_part_of(argument->type);
    if (!argument->checking.any_data || range == RANGE_OWN)
        return false;
    return range == RANGE_WHOLE  ? !gs_is_real(part) && part != GS_BOOL
           : range == RANGE_HUGE ? is_wide(part)
                                 : gs_is_real(part);
}

static void set_reals(Fill *fill, double low, double high) {
    fill->low.number = (int64_t)gs_bits_of_real(GS_F64, low);
    fill->high.number = (int64_t)gs_bits_of_real(GS_F64, high);
}

static void set_whole_range(Fill *fill, gs_type type) {
    gs_bits most = ~0ULL >> (64 - 8 * gs_size_of(type) + (unsigned)gs_is_signed(type));
    fill->low.number = gs_is_signed(type) ? (int64_t)~most : 0;
    fill->high.number = (int64_t)most;
}

/* A large value is one whose exponential overflows its own type, or a float. */
static void set_range(Argument *argument, FillRange range) {
    gs_type part = gs_part_of(argument->type);
    double large = part == GS_F64 ? 1024 : is_wide(part) ? 128 : 16;
    double small = is_wide(part) ? 1e-4 : part == GS_F16 ? 1e-2 : 1e-1;
    const double ends[][2] = {
        [RANGE_SIGNED] = {-1, 1},
        [RANGE_LARGE] = {0, 2 * large},
        [RANGE_NEGATIVE] = {-2 * large, -large},
        [RANGE_HUGE] = {0, 1e6},
        [RANGE_SMALL] = {0, small},
    };
    if (range == RANGE_WHOLE)
        set_whole_range(&argument->fill, part);
    else
        set_reals(&argument->fill, ends[range][0], ends[range][1]);
}

void check_data_make_signed(Argument *argument) {
    if (can_take(argument, RANGE_SIGNED))
        set_range(argument, RANGE_SIGNED);
}

static void vary(const void *how, Argument *argument, size_t position) {
    const Variation *variation = how;
    if (argument->fill.kind == GS_FILL_RANDOM)
        argument->fill.seed =
            (int64_t)gs_random((uint64_t)argument->fill.seed, (uint64_t)(variation->set - sets));
    if (can_take(argument, variation->set->range) &&
        (variation->buffer == EVERY_BUFFER || variation->buffer == position))
        set_range(argument, variation->set->range);
}

static bool changes(const DataSet *set, const Argument *argument) {
    return set->range ? can_take(argument, set->range) : pattern_applies(set->pattern, argument);
}

/* It has no label if it would change no buffer. */
static Case case_of(const Variation *variation, Arguments arguments, const Function *init,
                    Arena *arena) {
    Strings names = {0};
    EACH(argument, arguments)
        if (changes(variation->set, argument) &&
            (variation->buffer == EVERY_BUFFER ||
             variation->buffer == POSITION(argument, arguments)))
            strings_add(&names, arena, arena_format(arena, "'%s'", argument->name));
    bool is_seeded = init && init->python && !variation->set->range;
    if (is_seeded && !names.count)
        strings_add(&names, arena, arena_format(arena, "what %s gives", init->name));
    const char *label = arena_format(
        arena, "with %s in %s%s", variation->set->values, text_join(arena, names, " and "),
        variation->set->range ? " (state a fill if the kernel is not meant for them)" : "");
    return (Case){.label = names.count ? label : NULL,
                  .vary = vary,
                  .how = variation,
                  .seed = 1 + (variation->set - sets),
                  .pattern = variation->set->pattern};
}

static const Variation reseeded = {sets, EVERY_BUFFER};

static void prepare(Gate *gate, const Oracle *oracle) {
    SCOPED_ARENA(arena);
    Case test = case_of(&reseeded, oracle->problem.arguments, oracle->reference.init, &arena);
    test.is_ahead = true;
    if (!test.label || oracle->problem.expected.count || gate->tuner->job->domain.count)
        return;
    Problem problem = case_problem(&test, oracle, &arena);
    if (problem.dataset == DATASET_RESEEDED)
        device_precompute(tuner_lead_device(gate->tuner), &problem);
}

/* A buffer of indices or of variances spoils a set for the reference. The others may still take
 * it, each by itself. */
static bool try_set(GateRun *run, const DataSet *set, Error *error) {
    Case test =
        case_of(&(Variation){set, EVERY_BUFFER}, run->arguments, run->reference.init, run->arena);
    bool is_decided = true;
    size_t takers = 0;
    if (test.label && !case_require_small(run, test, &is_decided, error))
        return false;
    EACH(argument, run->arguments)
        takers += can_take(argument, set->range);
    for (size_t i = 0; !is_decided && takers > 1 && i < run->arguments.count; i++) {
        Variation alone = {set, i};
        test = case_of(&alone, run->arguments, run->reference.init, run->arena);
        if (test.label && !case_require_small(run, test, &(bool){true}, error))
            return false;
    }
    return true;
}

/* Only the first set is worth the tuned size, which in a domain only an exact variant has. */
static bool run_check(GateRun *run, Error *error) {
    Case first = case_of(&reseeded, run->arguments, run->reference.init, run->arena);
    bool has_inputs = false;
    EACH(argument, run->arguments)
        has_inputs |= argument_is(argument, GS_DATA);
    if (has_inputs && (!first.label || run->reference.expected.count))
        gate_skip(run, first.label ? "gs.expect gives the outputs for one set of inputs only"
                                   : "no input has a random fill");
    if (!first.label || run->reference.expected.count)
        return true;
    first.size = run->all.items[0]->home;
    first.is_ahead = true;
    if (!run->job->domain.count && !case_require(run, &first, run->all, &(bool){true}, error))
        return false;
    first.is_ahead = false;
    EACH(candidate, run->all) {
        first.size = (*candidate)->home;
        if (run->job->domain.count && candidate_is_exact(*candidate) &&
            !case_require(run, &first, (Candidates){candidate, 1}, &(bool){true}, error))
            return false;
    }
    for (const DataSet *set = sets; set < sets + COUNT_OF(sets); set++)
        if (!try_set(run, set, error))
            return false;
    return true;
}

const GateCheck check_data = {run_check, prepare};
