/* The declarations that a kernel might use, found by name. It errs toward too many. */
#pragma once

#include "compile/source/declarations.h"

typedef struct {
    const Declaration *declaration;
    bool is_outside; /* the kernel's own text, and so does not see what that declares */
} Reached;

typedef LIST(Reached) Reach;

/* The kernel itself comes first. */
Reach reach_from(const Declaration *kernel, Declarations all, Arena *arena);

/* NULL if it reaches nothing of that name. */
const Declaration *reach_find(Reach reach, Token name);
