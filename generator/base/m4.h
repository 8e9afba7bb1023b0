/* Expands a template with GNU m4, set up so that C and users' text pass through unharmed:
 * builtins start with m4_, quotes are [| and |], and there are no comments. */
#pragma once

#include "base/json.h"

typedef struct {
    const char *text;
    const char *prefix; /* of the macro made for each member of `data` */
    /* A string or an integer expands to itself. A boolean picks between two arguments. An array
     * of objects repeats its argument for each, with that object's members as macros. */
    const json_t *data;
    const char *include; /* where m4_include looks; may be NULL */
} Template;

/* The result lives in the arena, as do the paths that are added to `included`. */
bool m4_expand(const Template *template, Arena *arena, const char **result, Strings *included,
               Error *error);
