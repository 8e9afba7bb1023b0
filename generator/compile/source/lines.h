/* C++ source as logical lines and tokens: as much as can be known without preprocessing it. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *text; /* with continuations joined, and a space for each comment */
    size_t number;
} Line;

typedef LIST(Line) Lines;

/* Those that are not blank. */
Lines lines_of(const char *text, Arena *arena);

typedef struct {
    const char *start;
    int length; /* 0 at the end of the line */
} Token;

/* A name, a number, a quoted literal or one other character. It moves `at` past that. */
Token token_next(const char **at);
bool token_is(Token token, const char *text);
bool token_is_name(Token token);
bool token_is_among(Token token, Strings texts);
