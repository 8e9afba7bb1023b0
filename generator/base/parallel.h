/* Loops whose turns run at once. */
#pragma once

#include <stddef.h>

/* Each turn gets a thread, so there should be few. All have ended when this returns. */
void parallel_for(size_t count, void (*turn)(void *context, size_t number), void *context);
/* Cuts the positions below `count` into ranges, each with enough work for a thread. */
void parallel_ranges(size_t count, void (*work)(void *context, size_t first, size_t end),
                     void *context);
