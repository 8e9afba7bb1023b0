/* The text that a compiler is given for a unit. */
#pragma once

#include "compile/scan.h"

/* The source, expanded if it is an m4 template. Files that m4 read are added to `included`. */
bool source_expand(const Unit *unit, const Scan *scan, const char *folder, Arena *arena,
                   const char **text, Strings *included, Error *error);
/* Puts the unit's macros before the text, and after it a check that it redefined none. */
const char *source_with_macros(const Unit *unit, const char *text, Arena *arena);
/* An #include line that a short parameter name such as B cannot disturb. */
const char *source_shielded_include(const Unit *unit, const char *path, Arena *arena);
/* nvcc expands no macro in `#pragma unroll`, as NVRTC does. This gives a C++ constant to stand
 * behind each whole-number macro of a unit that such a line of `text` names. */
const char *source_pragma_constants(const Unit *unit, const char *text, Arena *arena);
