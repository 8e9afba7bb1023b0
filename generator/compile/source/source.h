/* The text that a compiler is given for a unit. */
#pragma once

#include "compile/source/scan.h"

/* The source, expanded if it is an m4 template. Files that m4 read are added to `included`. */
bool source_expand(const Unit *unit, const Scan *scan, const char *folder, Arena *arena,
                   const char **text, Strings *included, Error *error);
void source_put_macros(Buffer *out, const Unit *unit);
/* That the text before has redefined no parameter. It may have undefined one. */
void source_put_checks(Buffer *out, const Unit *unit);
/* The text, between those two. */
const char *source_with_macros(const Unit *unit, const char *text, Arena *arena);
/* An #include line that a short parameter name such as B cannot disturb. */
const char *source_shielded_include(const Unit *unit, const char *path, Arena *arena);
/* The same for nvcc: the text with each such #include shielded where it stands. `first` receives
 * the includes that only the user's headers make, which must come before the macros. */
const char *source_shield(const Unit *unit, const Scan *scan, const char *text, const char **first,
                          Arena *arena);
/* nvcc expands no macro in `#pragma unroll`, as NVRTC does. This gives a C++ constant to stand
 * behind each whole-number macro of a unit that such a line of `text` names. */
const char *source_pragma_constants(const Unit *unit, const char *text, Arena *arena);
