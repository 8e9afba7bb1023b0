/* A kernel as its source writes it. */
#pragma once

#include "compile/source/declarations.h"

typedef struct {
    const Token *name; /* NULL if it has none, or none that is sure */
    bool is_pointer;
    bool is_array; /* written with brackets */
    bool points_to_const;
    bool is_restricted;
    bool is_copied; /* to the function that the body becomes; otherwise that refers to it */
} KernelParameter;

/* "k" for "a::k<float, 4>". */
const char *kernel_base_name(const char *expression, Arena *arena);
/* Whether it declares or defines a kernel of that name. */
bool kernel_is(const Declaration *declaration, const char *name);
KernelParameter kernel_parameter(Tokens parameter);

/* The token after the statement that starts here. An `else` is a statement of its own. */
const Token *statement_end(const Token *first, const Token *end);
/* Whether a `for` starts here that holds no other loop, and has no pragma of its own. */
bool statement_is_open_loop(const Token *first, const Token *end);
