/* A loop whose turns run at once. */
#pragma once

#include <stddef.h>

/* Each turn gets a thread, so there should be few. All have ended when this returns. */
void parallel_for(size_t count, void (*turn)(void *context, size_t number), void *context);
