/* The text that a compiler is given for a unit. */
#pragma once

#include "compile/scan.h"

/* The source, expanded if it is an m4 template. Files that m4 read are added to `included`. */
bool source_expand(const json_t *unit, const Scan *scan, const char *folder, Arena *arena,
                   const char **text, Strings *included, Error *error);
/* Puts the unit's macros before the text, and after it a check that it redefined none. */
const char *source_with_macros(const json_t *unit, const char *text, Arena *arena);
/* An #include line that a short parameter name such as B cannot disturb. */
const char *source_shielded_include(const json_t *unit, const char *path, Arena *arena);
