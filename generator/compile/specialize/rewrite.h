/* The text of a specialized unit. The user's files are never changed. */
#pragma once

#include "compile/source/scan.h"

/* As source_expand, with each kernel that has facts rewritten where it stands. A header that holds
 * one is written out in the text. */
bool specialize_source(const Unit *unit, const Scan *scan, const char *folder, Arena *arena,
                       const char **text, Strings *included, Error *error);
