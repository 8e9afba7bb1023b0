/* A basin is a good trial and what lies round it. Once several of its neighbours have failed to
 * beat it, the basin is spent. A model that has seen one broad good region keeps proposing more of
 * it, and this is how a search gets to a narrow one elsewhere. */
#pragma once

#include "search/surrogate.h"

enum { MOST_SPENT_BASINS = 64 };

typedef struct {
    float value;                           /* of the centre, as the surrogate has it */
    const Trial *centre;                   /* NULL for the whole space */
    const Trial *spent[MOST_SPENT_BASINS]; /* the centres of better ones */
    size_t spent_count;
} Basin;

/* The best that is not spent. It has no centre if all are. */
Basin basin_find_unspent(const Surrogate *surrogate);
/* Whether a configuration is one change from the centre, and lies in no spent basin. */
bool basin_offers(const Basin *basin, const Config *config);
