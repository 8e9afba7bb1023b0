/* Portfolios, trees and fronts, on problems whose best is known. */
#include "model/result.h"
#include "search/portfolio.h"
#include "unit.h"

enum { TILES = 25, SMS = 132 };

static Point random_point(Random *random) {
    return (Point){{(int64_t)(32 * pow(128, random_real(random))),
                    (int64_t)(32 * pow(128, random_real(random)))}};
}

typedef double (*Model)(int tile, Point point);

static double blocks_of(int tile, Point point) {
    return ceil((double)point.at[0] / (16 << tile / 5)) *
           ceil((double)point.at[1] / (16 << tile % 5));
}

/* Large tiles do more for each byte, and small ones fill the card. */
static double block_cost(int tile) {
    return (16 << tile / 5) * (16 << tile % 5) + 40 * ((16 << tile / 5) + (16 << tile % 5));
}

static double in_whole_waves(int tile, Point point) {
    return 2000 + ceil(blocks_of(tile, point) / (2 * SMS)) * block_cost(tile);
}

static double with_a_slow_tail(int tile, Point point) {
    return 2000 + fmax(blocks_of(tile, point) / SMS, 1) * block_cost(tile) *
                      (tile % 2 && point.at[1] % 4 ? 1.4 : 1);
}

static Observation observe(Model model, Point point, Random *noise, Arena *arena) {
    double *losses = arena_new(arena, 2 * (size_t)TILES, sizeof *losses);
    double *scores = losses + TILES;
    double least = INFINITY;
    for (int tile = 0; tile < TILES; tile++) {
        scores[tile] = model(tile, point) * (noise ? 0.98 + 0.04 * random_real(noise) : 1);
        least = fmin(least, scores[tile]);
    }
    for (int tile = 0; tile < TILES; tile++)
        losses[tile] = scores[tile] / least - 1;
    return (Observation){point, 1, losses, scores};
}

/* The share of the portfolio's own best speed that its rule gives at other sizes. */
static double share_of_rule(Model model, uint64_t seed) {
    SCOPED_ARENA(arena);
    Random random = {seed};
    Tiling tilings[TILES];
    Losses losses = {.dimensions = 2, .candidates = TILES, tilings};
    double logarithm = 0;
    for (int tile = 0; tile < TILES; tile++)
        tilings[tile] = (Tiling){{16 << tile / 5, 16 << tile % 5}, .sm_count = SMS};
    while (losses.rows.count < 80)
        *LIST_ADD(&arena, &losses.rows) = observe(model, random_point(&random), &random, &arena);
    Portfolio portfolio = portfolio_fit(&losses, portfolio_pick(&losses, 8, &arena), &arena);
    Positions members = portfolio.members;
    assert_true(members.count <= 8 && rule_is_sound(&portfolio.rule, 2, members.count));
    for (int i = 0; i < 200; i++) {
        Observation unseen = observe(model, random_point(&random), NULL, &arena);
        size_t chosen = members.items[portfolio_choose(&portfolio, unseen.point, unseen.losses)];
        size_t best = members.items[portfolio_best(members, unseen.losses)];
        logarithm += log(unseen.scores[best] / unseen.scores[chosen]);
    }
    return exp(logarithm / 200);
}

TEST(a_rule_sees_waves_and_divisors_through_noise) {
    for (uint64_t seed = 0; seed < 2; seed++) {
        assert_true(share_of_rule(in_whole_waves, seed) > 0.99);
        assert_true(share_of_rule(with_a_slow_tail, seed) > 0.99);
    }
}

static Formula fitted(double (*cost)(double m, double n), size_t count, Tiling tiling,
                      Arena *arena) {
    Random random = {0};
    Readings readings = {0};
    while (readings.count < count) {
        Point point = random_point(&random);
        *LIST_ADD(arena, &readings) =
            (Reading){point, cost((double)point.at[0], (double)point.at[1]), 1};
    }
    return formula_fit(readings, 2, &tiling, arena);
}

static double with_a_loop(double m, double n) {
    return 5 + 2 * fmax(ceil(m / 4), SMS) * ceil(n / (24 * 8));
}

TEST(a_formula_finds_the_step_of_a_loop) {
    SCOPED_ARENA(arena);
    Tiling tiling = {{4}, {(int64_t[]){4, 24}, 2}, SMS};
    Formula formula = fitted(with_a_loop, 60, tiling, &arena);
    assert_string_equal(formula_text(&formula, STRINGS("m", "n"), &arena),
                        "5 + 2 * max(ceil(m/4), 132) * ceil(n/192)");
}

static double with_traffic(double m, double n) {
    return 2000 + 400 * ceil(m / (4 * SMS)) * ceil(n / 1024) + m * n / 1000;
}

TEST(a_formula_tells_the_traffic_from_the_passes) {
    SCOPED_ARENA(arena);
    Tiling tiling = {{1}, {(int64_t[]){8, 128}, 2}, SMS};
    Formula formula = fitted(with_traffic, 80, tiling, &arena);
    const char *text = formula_text(&formula, STRINGS("m", "n"), &arena);
    assert_int_equal(formula.terms.count, 3);
    assert_contains(text, "400 * ceil(m / 528) * ceil(n/1024)");
    assert_contains(text, "0.001 * m * n");
}

static double with_hidden_tiles(double m, double n) {
    return 5 + 3 * ceil(ceil(m / 32) * ceil(n / 128) / SMS);
}

TEST(a_formula_finds_tiles_and_waves_that_no_grid_shows) {
    SCOPED_ARENA(arena);
    Tiling tiling = {.numbers = {(int64_t[]){128, 3, 32}, 3}, SMS};
    Formula formula = fitted(with_hidden_tiles, 60, tiling, &arena);
    assert_string_equal(formula_text(&formula, STRINGS("m", "n"), &arena),
                        "5 + 3 * ceil(ceil(m/32) * ceil(n/128) / 132)");
}

static double with_a_quick_path(double m, double n) {
    return 5 + (fmod(m, 2) || fmod(n, 4) ? 3 : 2) * ceil(m / 64) * ceil(n / 64);
}

TEST(a_formula_finds_a_path_that_needs_several_sizes_to_be_round) {
    SCOPED_ARENA(arena);
    Formula formula = fitted(with_a_quick_path, 120, (Tiling){{64, 64}, .sm_count = SMS}, &arena);
    assert_contains(formula_text(&formula, STRINGS("m", "n"), &arena), " * (m % 2 + n % 4 != 0)");
    for (int64_t i = 0; i < 16; i++) {
        Point point = {{1000 + i / 4, 500 + i % 4}};
        double cost = with_a_quick_path((double)point.at[0], (double)point.at[1]);
        assert_true(fabs(formula_cost(&formula, point) / cost - 1) < 1e-3);
    }
}

static double with_slow_stores(double m, double n) {
    return 50 + (fmod(n, 4) ? 2 : 0) * ceil(m / 4) + ceil(m / 4) * ceil(n / 64);
}

static double with_slow_waves(double m, double n) {
    double blocks = ceil(m / 4) * ceil(n / 64);
    return 50 + blocks + (fmod(n, 2) ? 100 : 0) * ceil(blocks / SMS);
}

TEST(a_formula_finds_a_slow_path_that_grows_unlike_the_rest) {
    SCOPED_ARENA(arena);
    Formula formula = fitted(with_slow_stores, 120, (Tiling){{4, 64}, .sm_count = SMS}, &arena);
    assert_contains(formula_text(&formula, STRINGS("m", "n"), &arena),
                    " + 2 * ceil(m/4) * (n % 4 != 0)");
    assert_int_equal(formula.terms.count, 3);
    formula = fitted(with_slow_waves, 120, (Tiling){{4, 64}, .sm_count = SMS}, &arena);
    assert_contains(formula_text(&formula, STRINGS("m", "n"), &arena),
                    " + 100 * ceil(ceil(m/4) * ceil(n/64) / 132) * (n % 2 != 0)");
    assert_int_equal(formula.terms.count, 3);
}

TEST(a_tree_finds_a_divisor_and_ignores_noise) {
    static const double unmeasured[] = {NAN, NAN, NAN};
    SCOPED_ARENA(arena);
    Random random = {0};
    Losses losses = {.dimensions = 2, .candidates = 3};
    for (int i = 0; i < 60; i++) {
        Point point = random_point(&random);
        point.at[1] -= i % 2 * (point.at[1] % 16);
        double row[] = {point.at[1] % 16 ? 0.5 : 0, point.at[1] % 16 ? 0 : 0.5,
                        0.2 + 0.01 * random_real(&random)};
        *LIST_ADD(&arena, &losses.rows) =
            (Observation){point, 1, arena_copy(&arena, row, sizeof row), unmeasured};
    }
    Portfolio portfolio = portfolio_fit(&losses, portfolio_pick(&losses, 8, &arena), &arena);
    assert_true(portfolio.members.count == 2 && portfolio.rule.tree.count == 3);
    assert_int_equal(portfolio.rule.tree.items[0].multiple_of, 16);
}

TEST(the_front_holds_exactly_what_nothing_beats) {
    SCOPED_ARENA(arena);
    Random random = {0};
    Findings findings = {0};
    size_t unbeaten = 0;
    while (findings.count < 200)
        LIST_ADD(&arena, &findings)->result =
            (Result){.time_ms = 1 + random_real(&random), .energy_mj = 1 + random_real(&random)};
    Findings front = findings_front(findings, &arena);
    EACH(finding, findings) {
        bool is_beaten = false;
        bool is_listed = false;
        EACH(other, findings)
            is_beaten |= other->result.time_ms < finding->result.time_ms &&
                         other->result.energy_mj < finding->result.energy_mj;
        EACH(listed, front)
            is_listed |= listed->result.time_ms == finding->result.time_ms;
        assert_true(is_beaten != is_listed);
        unbeaten += !is_beaten;
    }
    assert_int_equal(front.count, unbeaten);
}

RUN_ALL(RUN(a_rule_sees_waves_and_divisors_through_noise), RUN(a_formula_finds_the_step_of_a_loop),
        RUN(a_formula_tells_the_traffic_from_the_passes),
        RUN(a_formula_finds_tiles_and_waves_that_no_grid_shows),
        RUN(a_formula_finds_a_path_that_needs_several_sizes_to_be_round),
        RUN(a_formula_finds_a_slow_path_that_grows_unlike_the_rest),
        RUN(a_tree_finds_a_divisor_and_ignores_noise),
        RUN(the_front_holds_exactly_what_nothing_beats))
