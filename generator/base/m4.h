/* Expands a template with GNU m4, set up so that C and users' text pass through unharmed:
 * builtins start with m4_, quotes are [| and |], and there are no comments. */
#pragma once

#include "base/codec.h"

typedef struct Macro Macro;
typedef LIST(Macro) Macros;
typedef LIST(Macros) Rows;

/* Text or a number expands to itself. A truth value picks between two arguments. With no value,
 * a macro repeats its argument for each of its rows, with that row's macros defined. */
struct Macro {
    const char *name;
    Value value;
    Rows rows;
};

#define M4_TEXT(name, of)                                                                          \
    { name, TEXT_VALUE(of) }
#define M4_NUMBER(name, of)                                                                        \
    { name, INTEGER_VALUE(of) }
#define M4_REAL(name, of)                                                                          \
    { name, REAL_VALUE(of) }
#define M4_FLAG(name, of)                                                                          \
    { name, FLAG_VALUE(of) }
#define M4_ROWS(name, of)                                                                          \
    { name, .rows = (of) }

/* Adds to a list of macros, or adds a row of them. What they point to must outlive the list. */
#define m4_define(arena, macros, ...)                                                              \
    m4_extend(arena, macros, (Macros){(Macro[]){__VA_ARGS__}, COUNT_OF(((Macro[]){__VA_ARGS__}))})
#define m4_add_row(arena, rows, ...) m4_define(arena, LIST_ADD(arena, rows), __VA_ARGS__)
void m4_extend(Arena *arena, Macros *macros, Macros more);

/* It can only be written. */
extern const Schema as_rows;

typedef struct {
    const char *text;
    const char *prefix; /* of each macro's name */
    Macros macros;
    const char *include; /* where m4_include looks; may be NULL */
} Template;

/* The result lives in the arena, as do the paths that are added to `included`. */
bool m4_expand(const Template *template, Arena *arena, const char **result, Strings *included,
               Error *error);
