/* A source that needs nvcc often needs it only for its host code. Without that, NVRTC may give the
 * same instructions in a fraction of the time. Such a lean compilation never ships. */
#pragma once

#include "compile/source/scan.h"

/* The unit, for NVRTC, with the flags that NVRTC takes. NVRTC must be open. */
Unit lean_unit(const Unit *unit, Arena *arena);
/* The text with the user's headers written out, less all that the kernels do not need. */
bool lean_text(const Unit *unit, const Scan *scan, const char **text, Arena *arena, Error *error);
/* The foreign headers that a lean text includes. */
Strings lean_headers(const char *text, Arena *arena);
