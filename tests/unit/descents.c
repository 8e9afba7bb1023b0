/* The search among specializations, on costs whose best is known. */
#include "search/descent.h"
#include "unit.h"

enum { BLOCKS = 6, BY_EIGHT = 3 };

typedef struct {
    double (*cost)(const Config *config);
    size_t measured;
} Bench;

static bool measure(void *context, Configs batch, const Config *best, double *scores,
                    Error *error) {
    Bench *bench = context;
    (void)best, (void)error;
    EACH(config, batch)
        scores[POSITION(config, batch)] = bench->cost(config);
    bench->measured += batch.count;
    return true;
}

static Descent descend(Bench *bench, unsigned coarsenings, Arena *arena) {
    Descent descent = {.measure = measure, bench, .arena = arena};
    bool gains = false;
    for (size_t block = 0; block < BLOCKS; block++)
        *LIST_ADD(arena, &descent.plain) = (Config){{(uint16_t)block}};
    for (SpecialKind kind = 0; kind < SPECIAL_KINDS; kind++)
        descent.forms.of[kind] = (1U << special_form_count(kind)) - 2;
    descent.forms.of[SPECIAL_COARSEN] &= coarsenings;
    assert_true(descent_begin(&descent, NULL, &gains, NULL));
    while (gains)
        assert_true(descent_step(&descent, &gains, NULL));
    return descent;
}

/* Coarsening moves the best block, `sizes` fails, and `block` and `unroll` do nothing. */
static double shifting(const Config *config) {
    const uint16_t *form = config->special.form;
    double block = config->index[0];
    if (form[SPECIAL_SIZES])
        return INFINITY;
    return (form[SPECIAL_RESTRICT] ? 0.5 : 1) *
           (form[SPECIAL_COARSEN] == BY_EIGHT ? 0.5 + 0.02 * fabs(block - 4) : 1 + 0.02 * block);
}

static double never_better(const Config *config) {
    return specialization_is_any(config->special) ? 0.995 : 1;
}

TEST(it_follows_the_best_block_and_applies_only_what_gains) {
    SCOPED_ARENA(arena);
    Bench bench = {shifting};
    double gains[SPECIAL_KINDS];
    Descent descent = descend(&bench, ~0U, &arena);
    Config best = descent_best(&descent, 1).items[0];
    assert_string_equal(specialization_text(best.special, &arena), "restrict,coarsen=8");
    assert_int_equal(best.index[0], 4);
    assert_true(bench.measured < 100);
    assert_true(descent_gains(&descent, &best, gains, NULL));
    assert_true(gains[SPECIAL_RESTRICT] == 2 && gains[SPECIAL_BLOCK] == 0);
}

TEST(it_never_tries_a_form_that_is_not_allowed) {
    SCOPED_ARENA(arena);
    Descent descent = descend(&(Bench){shifting}, 0, &arena);
    EACH(scored, descent.tried)
        assert_int_equal(scored->config.special.form[SPECIAL_COARSEN], 0);
    assert_int_equal(descent_best(&descent, 1).count, 1);
}

TEST(it_stops_after_one_batch_if_nothing_gains) {
    SCOPED_ARENA(arena);
    Bench bench = {never_better};
    Descent descent = descend(&bench, ~0U, &arena);
    assert_int_equal(descent_best(&descent, 1).count, 0);
    assert_true(bench.measured <= 16);
}

RUN_ALL(RUN(it_follows_the_best_block_and_applies_only_what_gains),
        RUN(it_never_tries_a_form_that_is_not_allowed),
        RUN(it_stops_after_one_batch_if_nothing_gains))
