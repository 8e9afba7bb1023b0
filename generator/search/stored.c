/* Only what the store already holds, as after a merge: it leads straight to the finals. */
#include "search/search.h"

#include <stdlib.h>

static void *open_stored(const Strategy *strategy, Search *search, Budget budget) {
    (void)strategy, (void)budget;
    search->budget = (Budget){0}; /* each shard had its own */
    return memory_new(1, sizeof(size_t));
}

static Answer ask_stored(void *next, Search *search, Config *proposal, Error *error) {
    (void)error;
    search->blind = true;
    return search_next_of(search, &search->history, next, proposal)
               ? ANSWER_PROPOSAL
               : search_stop(search, "the store holds no more");
}

const Strategy strategy_stored = {"stored", open_stored, ask_stored, free, NULL};
