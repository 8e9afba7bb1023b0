/* Launches written with <<< and >>>, for a compiler that knows only C++. */
#pragma once

#include "base/memory.h"

/* Turns each `k<<<grid, block>>>(x)` into `gs_launch([&] { k(x); }, grid, block)`. */
const char *chevrons_as_calls(const char *text, Arena *arena);
