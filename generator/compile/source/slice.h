/* Leaves out of a source what a unit's kernels or launchers do not need: `main`, host code and
 * other kernels. It follows names, and so errs toward keeping. Lines keep their numbers. */
#pragma once

#include "model/unit.h"

typedef enum {
    SLICE_FUNCTIONS,  /* only the definitions of functions go */
    SLICE_EVERYTHING, /* so do types, variables and prototypes */
} SliceDepth;

const char *slice_source(const Unit *unit, const char *text, SliceDepth depth, Arena *arena);
/* Equal for units that need the same parts of one text. */
Digest slice_roots(const Unit *unit);
/* Whether the text defines `main` or launches a kernel. */
bool source_has_host_code(const char *text);
