/* What a source declares outside any function or class, found from its tokens alone. */
#pragma once

#include "compile/source/tokens.h"

enum { TOKEN_MARGIN = 3 }; /* tokens that can be read on either side of any that is given here */

typedef struct {
    Tokens tokens;
    LIST(const Token *) names; /* all that it might declare, and perhaps more */
    const char *scope;         /* its namespaces, as in "a::b::" */
    bool is_macro;
    Tokens head; /* what follows `template <...>`, up to the name of a function */
    Tokens template_header;
    const Token *name;  /* of a function; NULL for anything else */
    const Token *close; /* the parenthesis after its parameters */
    LIST(Tokens) parameters;
    Tokens body; /* with its braces; none if it has no body */
} Declaration;

typedef LIST(Declaration) Declarations;

/* Adds those of a text, and its macros. They point into the text. */
void declarations_add(Declarations *declarations, const char *text, Arena *arena);

/* The token that closes this bracket; `end` if there is none before that. */
const Token *token_closing(const Token *open, const Token *end);
bool tokens_have_any(Tokens tokens, const char *words);

static inline Tokens tokens_between(const Token *first, const Token *end) {
    return (Tokens){(Token *)first, (size_t)(end - first)};
}
