/* Finds the declarations that a name may refer to. */
#pragma once

#include "base/digest.h"
#include "compile/source/declarations.h"

typedef struct NameEntry {
    size_t position; /* of a declaration */
    const struct NameEntry *next;
} NameEntry;

void names_add(DigestMap *names, Token name, size_t position, Arena *arena);
/* The latest comes first. NULL if there is none, or the token is no name. */
const NameEntry *names_find(const DigestMap *names, Token name);
/* Whether a parenthesis follows the name, and one of its declarations is a macro. */
bool names_is_macro_call(const DigestMap *names, Declarations all, const Token *name);

#define EACH_NAMED(entry, names, name)                                                             \
    for (const NameEntry *entry = names_find(names, name); entry; entry = entry->next)
