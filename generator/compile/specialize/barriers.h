/* Whether all the threads of a block meet the same barriers and warp-wide operations.
 *
 * A thread that has ended counts as having arrived at each of them. In a coarsened kernel it goes
 * on to the next block's work instead, and would meet the others at the wrong one. */
#pragma once

#include "compile/specialize/reach.h"

/* The first word in the reach at which threads wait for each other; NULL if there is none. */
const Token *barriers_first(Reach reach);

/* A word that may keep some threads from one of those, such as `return` or `if`; else NULL. */
const Token *barriers_divergence(Reach reach);
