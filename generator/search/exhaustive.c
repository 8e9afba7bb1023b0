/* Every configuration, in the order of the script's parameters. */
#include "search/search.h"

#include <stdlib.h>

static void *open_exhaustive(const Strategy *strategy, Search *search, Budget budget) {
    (void)strategy, (void)search, (void)budget;
    return memory_new(1, sizeof(uint64_t));
}

static Answer ask_exhaustive(void *state, Search *search, Config *proposal, Error *error) {
    uint64_t *rank = state;
    if (!space_is_listed(search->space)) {
        error_set(error, ERROR_INPUT,
                  "the space is too large to list, with about %.3g valid configurations; use "
                  "--strategy auto or random",
                  space_count(search->space));
        return ANSWER_ERROR;
    }
    search->blind = true;
    while ((double)*rank < space_count(search->space)) {
        *proposal = space_at(search->space, (*rank)++);
        if (!search_find(search, proposal))
            return ANSWER_PROPOSAL;
    }
    return search_stop(search, "every configuration was tried");
}

const Strategy strategy_exhaustive = {"exhaustive", open_exhaustive, ask_exhaustive, free, NULL};
