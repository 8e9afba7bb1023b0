/* The macros that Kernel Tuner always defines, such as block_size_y and grid_size_x. */
#pragma once

#include "model/unit.h"

/* Those that a source uses, and that neither it nor its headers define or declare. */
Strings implied_macros(const char *folder, const Unit *unit, Arena *arena);
