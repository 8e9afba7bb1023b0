/* Hardware counters, as Nsight Compute prints them. */
#pragma once

#include "model/result.h"

/* What follows the program's name, and comes before the command that it profiles. */
Strings ncu_options(Arena *arena);
/* Of the kernel that took longest. It leaves the configuration alone. */
bool ncu_read(const char *output, Counters *counters, Arena *arena, Error *error);
