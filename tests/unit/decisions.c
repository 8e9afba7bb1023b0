/* The rules that stop sampling, pick a winner and give advice, on seeded noise. */
#include "compile/batch/batching.h"
#include "device/sampling.h"
#include "report/explanation.h"
#include "runtime/library/contest.h"
#include "runtime/samples.h"
#include "tune/drift.h"
#include "tune/finals/race.h"
#include "unit.h"

enum { SEEDS = 100, FIELD = 201, FINALISTS = 30 };

static double sample(Random *random, Sampling rule, double ms, double noise, size_t *count) {
    double samples[GS_MAX_SAMPLES];
    *count = 0;
    for (size_t more = sampling_first(rule, ms); more; more = sampling_more(rule, samples, *count))
        while (more--)
            samples[(*count)++] = noisy(random, ms, noise);
    return gs_median(samples, *count);
}

TEST(a_clear_loser_stops_at_once_and_a_rival_does_not) {
    Random random = {1};
    size_t count = 0;
    sample(&random, (Sampling){.best_ms = 10}, 20, 0.01, &count);
    assert_int_equal(count, 1);
    sample(&random, (Sampling){.best_ms = 0.1}, 0.2, 0.01, &count);
    assert_int_equal(count, 1);
    sample(&random, (Sampling){.best_ms = 0.1}, 0.1, 0.05, &count);
    assert_in_range(count, 7, 11);
    sample(&random, (Sampling){.best_ms = 0.005}, 0.005, 0.05, &count);
    assert_in_range(count, 17, 35);
    sample(&random, (Sampling){.best_ms = 0.1, .exactly = 5}, 9, 0.05, &count);
    assert_int_equal(count, 5);
}

static size_t batch_for(double unit_ms, size_t waiting) {
    Batching batching = {BATCH_MOST, 40};
    batching_learn(&batching, 1, 40 + unit_ms);
    return batching_size(&batching, waiting, 1, 16);
}

TEST(batches_are_for_units_whose_time_is_mostly_fixed) {
    assert_int_equal(batch_for(8, 5000), BATCH_MOST);
    assert_int_equal(batch_for(8, 160), 10);
    assert_int_equal(batch_for(300, 48), 1);
    assert_int_equal(batch_for(300, 5000), 3);
    assert_int_equal(batch_for(2000, 5000), 1);
}

/* The clock drops by 30% at turn `drop`. */
static size_t run_race(Race *race, Random *random, const double *times, double noise, size_t drop) {
    size_t turns = 0;
    size_t order[RACE_MAX_VARIANTS];
    size_t count = 0;
    do {
        for (size_t turn = 0; turn < race->count; turn++) {
            Scores *own = &race->scores[race_turn(race, turn)];
            double ms = times[own - race->scores] * (turns >= drop ? 1.3 : 1);
            turns += is_in_race(own);
            if (is_in_race(own))
                own->values[own->rounds++] =
                    sample(random, (Sampling){.exactly = 7}, ms, noise, &count);
        }
    } while (race_end_round(race, false));
    assert_true(turns < 250);
    assert_true(race_ranking(race, order) > 0);
    return order[0];
}

static void search_field(Random *random, const double *times, size_t drop, double *fair) {
    Drift drift = {0};
    size_t epochs[FIELD];
    size_t best = 0;
    size_t count = 0;
    for (size_t i = 0; i < FIELD; i++) {
        double clock = i >= drop ? 1.3 : 1;
        double best_ms =
            i ? fair[best] / drift_least(&drift, epochs[best]) * drift_most(&drift, drift.epoch)
              : 0;
        fair[i] = sample(random, (Sampling){.best_ms = best_ms}, times[i] * clock, 0.015, &count);
        best = fair[i] < fair[best] ? i : best;
        epochs[i] = drift.epoch;
        drift.measured++;
        if (drift_is_due(&drift) || i + 1 == FIELD)
            drift_observe(
                &drift, sample(random, (Sampling){.exactly = 7}, times[0] * clock, 0.015, &count));
        if (drift_prefers(&drift, fair[best]))
            drift_watch(&drift, fair[best], epochs[best]);
    }
    for (size_t i = 0; i < FIELD; i++) {
        bool in_doubt = drift_least(&drift, epochs[i]) < drift_most(&drift, epochs[i]);
        if (in_doubt)
            fair[i] = sample(random, (Sampling){.exactly = 7}, times[i] * (drop < FIELD ? 1.3 : 1),
                             0.015, &count);
        fair[i] /= drift_most(&drift, in_doubt ? drift.epoch : epochs[i]);
    }
    drift_free(&drift);
}

/* One variant of the field is 3% faster than the rest. */
static int count_wins(bool clock_drops) {
    int wins = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Random random = {seed};
        double times[FIELD];
        double fair[FIELD];
        double entered[FINALISTS];
        size_t quick = random_below(&random, FIELD);
        for (size_t i = 0; i < FIELD; i++)
            times[i] = i == quick ? 0.097 : 0.1;
        search_field(&random, times, clock_drops ? 1 + random_below(&random, FIELD) : SIZE_MAX,
                     fair);
        for (size_t place = 0; place < FINALISTS; place++) {
            size_t next = 0;
            for (size_t i = 0; i < FIELD; i++)
                next = fair[i] < fair[next] ? i : next;
            entered[place] = times[next];
            fair[next] = INFINITY;
        }
        Race race = {.count = FINALISTS};
        wins += entered[run_race(&race, &random, entered, 0.015,
                                 clock_drops ? random_below(&random, 100) : SIZE_MAX)] < 0.1;
    }
    return wins;
}

TEST(the_one_faster_variant_among_200_wins) {
    assert_in_range(count_wins(false), 97, SEEDS);
}

TEST(it_wins_when_the_clock_drops_in_the_search_and_in_the_finals) {
    assert_in_range(count_wins(true), 96, SEEDS);
}

TEST(a_tie_keeps_the_incumbent_and_a_real_gain_does_not) {
    int kept[2] = {0};
    for (uint64_t seed = 0; seed < 2 * (uint64_t)SEEDS; seed++) {
        Random random = {seed};
        Race race = {.count = 6, .incumbent = &race.scores[5]};
        kept[seed % 2] +=
            run_race(&race, &random, (const double[]){1, 1, 1, 1, 1, seed % 2 ? 1.02 : 1}, 0.01,
                     SIZE_MAX) == 5;
    }
    assert_in_range(kept[0], 95, SEEDS);
    assert_int_equal(kept[1], 0);
}

TEST(a_speed_up_holds_when_the_clock_drops_after_the_baseline_has_left) {
    Race race = {.count = 3};
    size_t winner = run_race(&race, &(Random){0}, (const double[]){1, 1.001, 2}, 0.005, 6);
    assert_int_equal(race.scores[2].rounds, 2);
    assert_float_equal(race_score(&race, winner, winner), 1.3, 0.02);
    assert_float_equal(race_score(&race, 2, winner), 2.6, 0.04);
}

TEST(a_racer_that_failed_has_no_place) {
    Race race = {.count = 3, .scores = {{.failed = true}}, .incumbent = &race.scores[0]};
    assert_int_equal(run_race(&race, &(Random){0}, (const double[]){0.1, 3, 2}, 0.01, SIZE_MAX), 2);
}

TEST(a_self_tuning_library_settles_near_the_best_within_20_launches_each) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Random random = {seed};
        gs_contest contest = {0};
        double times[GS_MAX_RIVALS];
        double best = INFINITY;
        for (int i = 0; i < GS_MAX_RIVALS; i++) {
            contest.running[i] = true;
            best = fmin(best, times[i] = 1 + 0.3 * random_real(&random));
        }
        int launches = 0;
        for (bool settled = false; !settled; launches++) {
            int rival = gs_contest_next(&contest);
            contest.started[rival]++;
            settled = gs_contest_score(&contest, rival, (float)noisy(&random, times[rival], 0.01));
        }
        assert_true(launches <= 20 * GS_MAX_RIVALS &&
                    times[gs_contest_leader(&contest)] <= 1.02 * best);
    }
}

TEST(a_range_is_to_be_widened_only_if_what_ships_is_at_its_end) {
    SCOPED_ARENA(arena);
    Value tiles[] = {INTEGER_VALUE(2), INTEGER_VALUE(4), INTEGER_VALUE(8)};
    Parameters parameters = {&(Parameter){"TILE", {tiles, 3}}, 1};
    Findings findings = {0};
    for (uint16_t i = 0; i < 3; i++)
        *LIST_ADD(&arena, &findings) =
            (Finding){config_settings(&arena, &parameters, &(Config){{i}}), {.time_ms = 3 - i}};
    Ranked plain = {findings.items[2].config, 1};
    LockEntry entry = {.winner = {plain.config, 0.5, .specialization = "sizes", .general = &plain}};
    Observations evidence = {&parameters, findings, &(Run){.entry = &entry}};
    assert_string_equal(explanation_of(&evidence, &arena).parameters.items->edge, "high");
    entry.winner.config = findings.items[1].config;
    assert_null(explanation_of(&evidence, &arena).parameters.items->edge);
}

RUN_ALL(RUN(batches_are_for_units_whose_time_is_mostly_fixed),
        RUN(a_clear_loser_stops_at_once_and_a_rival_does_not),
        RUN(the_one_faster_variant_among_200_wins),
        RUN(it_wins_when_the_clock_drops_in_the_search_and_in_the_finals),
        RUN(a_tie_keeps_the_incumbent_and_a_real_gain_does_not),
        RUN(a_speed_up_holds_when_the_clock_drops_after_the_baseline_has_left),
        RUN(a_racer_that_failed_has_no_place),
        RUN(a_self_tuning_library_settles_near_the_best_within_20_launches_each),
        RUN(a_range_is_to_be_widened_only_if_what_ships_is_at_its_end))
