/* Configurations drawn at random, none twice. */
#include "search/search.h"

static void *open_random(const Strategy *strategy, Search *search, Budget budget) {
    (void)strategy, (void)budget;
    return search;
}

static Answer ask_random(void *state, Search *search, Config *proposal, Error *error) {
    (void)state, (void)error;
    search->blind = true;
    return search_fresh(search, proposal) ? ANSWER_PROPOSAL : search_run_dry(search);
}

static void close_random(void *state) {
    (void)state;
}

const Strategy strategy_random = {"random", open_random, ask_random, close_random, NULL};
