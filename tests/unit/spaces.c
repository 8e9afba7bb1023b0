/* Spaces against brute force, and searches within them. */
#include "search/search.h"
#include "unit.h"

enum { RULES = 3, WIDTH = 6, VALUES = 4, RAW = 4096 };

/* "a is not 3, or b + c is no multiple of 3": the second half is read only now and then. */
typedef struct {
    size_t reads[RULES][3];
} Puzzle;

static bool puzzle_holds(void *context, size_t number, const Config *config, bool *holds,
                         uint64_t *read, Error *error) {
    (void)error;
    const size_t *reads = ((const Puzzle *)context)->reads[number];
    *read = 1ULL << reads[0];
    if (!(*holds = config->index[reads[0]] != 3)) {
        *read |= 1ULL << reads[1] | 1ULL << reads[2];
        *holds = (config->index[reads[1]] + config->index[reads[2]]) % 3 != 0;
    }
    return true;
}

static bool sum_is_small(void *context, size_t number, const Config *config, bool *holds,
                         uint64_t *read, Error *error) {
    (void)context, (void)number, (void)error;
    int sum = 0;
    for (size_t i = 0; i < 20; i++)
        sum += config->index[i];
    *read = (1 << 20) - 1;
    *holds = sum % 4 == 0;
    return true;
}

/* Rule 1 fails with an error where parameter 0 is 0. Rule 0 guards it, if `context` says so. */
static bool divides(void *context, size_t number, const Config *config, bool *holds, uint64_t *read,
                    Error *error) {
    *read = number ? 1 : 3;
    *holds = number || !context || config->index[0] > 0;
    error_set(error, ERROR_INPUT, "division by zero");
    return !number || config->index[0] > 0;
}

static Parameters square(size_t count) {
    static Parameter items[MAX_PARAMETERS];
    static Value values[VALUES];
    for (size_t i = 0; i < count; i++)
        items[i] = (Parameter){"P", {values, VALUES}};
    for (size_t i = 0; i < VALUES; i++)
        values[i] = INTEGER_VALUE(1 << i);
    return (Parameters){items, count};
}

static void compare_with_brute_force(Space *space, Puzzle *puzzle) {
    size_t valid = 0;
    for (size_t raw = 0; raw < RAW; raw++) {
        Config config = {0};
        bool holds = true;
        for (size_t i = 0; i < WIDTH; i++)
            config.index[i] = raw >> 2 * i & 3;
        for (size_t rule = 0; rule < RULES && holds; rule++)
            puzzle_holds(puzzle, rule, &config, &holds, &(uint64_t){0}, NULL);
        assert_int_equal(space_contains(space, &config), holds);
        valid += holds;
    }
    assert_true(space_is_exact(space) && space_count(space) == (double)valid);
}

static void check_shards(Space *space) {
    DigestMap seen = {0};
    double whole = space_count(space);
    for (size_t shard = 0; shard < 7; shard++) {
        space_shard(space, shard, 7);
        for (uint64_t rank = 0; (double)rank < space_count(space); rank++) {
            Config config = space_at(space, rank);
            assert_true(space_contains(space, &config) &&
                        !digest_map_get(&seen, config_digest(&config)));
            digest_map_set(&seen, config_digest(&config), space);
        }
    }
    assert_true((double)seen.count == whole);
    digest_map_free(&seen);
}

TEST(counts_members_and_shards_are_exact) {
    Strings places = STRINGS("a", "b", "c");
    Parameters parameters = square(WIDTH);
    for (uint64_t seed = 0; seed < 40; seed++) {
        Random random = {seed};
        Puzzle puzzle;
        for (size_t i = 0; i < (size_t)RULES * 3; i++)
            puzzle.reads[i / 3][i % 3] = random_below(&random, WIDTH);
        Space *space = space_new(&parameters, (Constraints){puzzle_holds, &puzzle, places},
                                 EFFORT_TUNING, &(Error){0});
        compare_with_brute_force(space, &puzzle);
        check_shards(space);
        space_free(space);
    }
}

TEST(a_space_too_large_to_count_is_estimated_and_sampled) {
    Strings places = STRINGS("a");
    Parameters parameters = square(20);
    Space *space = space_new(&parameters, (Constraints){sum_is_small, NULL, places}, EFFORT_TUNING,
                             &(Error){0});
    assert_false(space_is_exact(space));
    assert_true(fabs(space_count(space) / pow(4, 19) - 1) < 0.05);
    Random random = {0};
    for (int i = 0; i < 100; i++) {
        Config config;
        bool holds = false;
        assert_true(space_sample(space, &random, &config) &&
                    sum_is_small(NULL, 0, &config, &holds, &(uint64_t){0}, NULL) && holds);
    }
    space_free(space);
}

TEST(one_constraint_may_guard_another) {
    Strings places = STRINGS("a", "b");
    Parameters parameters = square(2);
    Error error;
    Space *space =
        space_new(&parameters, (Constraints){divides, &places, places}, EFFORT_TUNING, &error);
    assert_true(space && space_count(space) == 12);
    space_free(space);
    assert_null(
        space_new(&parameters, (Constraints){divides, NULL, places}, EFFORT_TUNING, &error));
    assert_string_equal(error.message, "division by zero");
}

static Result rugged(const Config *config) {
    double ms = 1;
    for (int i = 0; i < 12; i++)
        ms += (i % 3 + 1) * pow(config->index[i] - i % VALUES, 2) / 50;
    return (Result){config->index[0] + config->index[5] > 4 ? STATUS_CRASH : STATUS_OK,
                    .time_ms = ms, .score = ms, .compile_ms = 1};
}

TEST(auto_finds_the_best_of_16_million_with_15_outstanding) {
    Parameters parameters = square(12);
    Error error;
    Search search = {strategy_named("auto"),
                     space_new(&parameters, (Constraints){0}, EFFORT_TUNING, &error),
                     {3},
                     {.evals = 300}};
    Trial *trial = NULL;
    for (size_t told = 0; search_ask(&search, &trial, &error) == ANSWER_PROPOSAL;)
        if (search.outstanding == 15) {
            Result result = rugged(&search.trials[told]->config);
            search_tell(&search, search.trials[told++], &result);
        }
    assert_int_equal(search.known.count, 300);
    assert_true(search.best->result.time_ms < 1.03);
    space_free(search.space);
    search_close(&search);
}

TEST(neighbouring_seeds_share_no_draws) {
    DigestMap seen = {0};
    for (uint64_t seed = 0; seed < 20; seed++)
        for (Random random = {seed}; random.draws < 100;)
            digest_map_set(&seen, digest_of(&(uint64_t){random_next(&random)}, sizeof seed), &seen);
    assert_int_equal(seen.count, 2000);
    digest_map_free(&seen);
}

TEST(compile_times_are_learnt) {
    Parameters parameters = square(3);
    Random random = {0};
    Cost cost = {0};
    for (int i = 0; i < 60; i++) {
        Config config = {{(uint16_t)random_below(&random, 4), (uint16_t)random_below(&random, 4),
                          (uint16_t)random_below(&random, 4)}};
        cost_learn(&cost, &parameters, &config, 100 << config.index[1]);
    }
    assert_in_range(cost_predict(&cost, &(Config){{2, 3, 1}}), 640, 1000);
    assert_in_range(cost_predict(&cost, &(Config){{2, 0, 1}}), 80, 125);
    cost_free(&cost);
}

RUN_ALL(RUN(counts_members_and_shards_are_exact),
        RUN(a_space_too_large_to_count_is_estimated_and_sampled),
        RUN(one_constraint_may_guard_another),
        RUN(auto_finds_the_best_of_16_million_with_15_outstanding),
        RUN(neighbouring_seeds_share_no_draws), RUN(compile_times_are_learnt))
