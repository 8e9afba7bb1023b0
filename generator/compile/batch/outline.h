/* Follows the braces of C++ code, line by line, and notes what it declares at the outermost level.
 * It copies the code with `extern "C"` undone, since such a name could stand in only one variant.
 */
#pragma once

#include "compile/source/tokens.h"

typedef struct {
    Arena *arena;
    Strings declared; /* functions and namespaces */
    bool has_code;

    int braces;
    int open_scopes; /* of the braces, the outer ones that hide no name: `namespace {` and `extern
                        "C" {` */
    int parentheses;
    bool in_initialiser;
    Token before[2];
} Outline;

/* Both are false if the line has something whose meaning depends on where or how often it stands.
 */
bool outline_add_code(Outline *outline, const char *line, Buffer *copy);
bool outline_add_macro(const char *line, Buffer *copy);

static inline bool outline_is_outermost(const Outline *outline) {
    return outline->braces == 0 && outline->parentheses == 0;
}
