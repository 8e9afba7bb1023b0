/* Portfolios, trees and fronts, on problems whose best is known. */
#include "model/result.h"
#include "search/portfolio.h"
#include "unit.h"

enum { TILES = 25, SMS = 132 };

static Point random_point(Random *random) {
    return (Point){{(int64_t)(32 * pow(128, random_real(random))),
                    (int64_t)(32 * pow(128, random_real(random)))}};
}

/* A tiled product: large tiles do more for each byte, and small ones fill the card. */
static Observation observe(Point point, Arena *arena) {
    double *losses = arena_new(arena, TILES, sizeof *losses);
    double least = INFINITY;
    for (int tile = 0; tile < TILES; tile++) {
        double rows = 16 << tile / 5;
        double columns = 16 << tile % 5;
        double blocks = ceil((double)point.at[0] / rows) * ceil((double)point.at[1] / columns);
        losses[tile] = 2000 + fmax(blocks / SMS, 1) * (rows * columns + 40 * (rows + columns));
        least = fmin(least, losses[tile]);
    }
    for (int tile = 0; tile < TILES; tile++)
        losses[tile] = losses[tile] / least - 1;
    return (Observation){point, 1, losses};
}

TEST(a_few_variants_serve_unseen_sizes_of_a_tiled_product) {
    for (uint64_t seed = 0; seed < 3; seed++) {
        SCOPED_ARENA(arena);
        Random random = {seed};
        Losses losses = {.dimensions = 2, .candidates = TILES};
        double logarithm = 0;
        while (losses.rows.count < 80)
            *LIST_ADD(&arena, &losses.rows) = observe(random_point(&random), &arena);
        Portfolio portfolio = portfolio_fit(&losses, 8, &arena);
        assert_true(portfolio.members.count <= 8 &&
                    tree_is_sound(portfolio.tree, 2, portfolio.members.count));
        for (int i = 0; i < 200; i++) {
            Observation unseen = observe(random_point(&random), &arena);
            logarithm -= log1p(
                unseen.losses[portfolio.members.items[tree_choose(portfolio.tree, unseen.point)]]);
        }
        assert_true(exp(logarithm / 200) > 0.97);
    }
}

TEST(a_tree_finds_a_divisor_and_ignores_noise) {
    SCOPED_ARENA(arena);
    Random random = {0};
    Losses losses = {.dimensions = 2, .candidates = 3};
    for (int i = 0; i < 60; i++) {
        Point point = random_point(&random);
        point.at[1] -= i % 2 * (point.at[1] % 16);
        double row[] = {point.at[1] % 16 ? 0.5 : 0, point.at[1] % 16 ? 0 : 0.5,
                        0.2 + 0.01 * random_real(&random)};
        *LIST_ADD(&arena, &losses.rows) =
            (Observation){point, 1, arena_copy(&arena, row, sizeof row)};
    }
    Portfolio portfolio = portfolio_fit(&losses, 8, &arena);
    assert_true(portfolio.members.count == 2 && portfolio.tree.count == 3);
    assert_int_equal(portfolio.tree.items[0].multiple_of, 16);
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

RUN_ALL(RUN(a_few_variants_serve_unseen_sizes_of_a_tiled_product),
        RUN(a_tree_finds_a_divisor_and_ignores_noise),
        RUN(the_front_holds_exactly_what_nothing_beats))
