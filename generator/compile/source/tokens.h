/* The one tokenizer of C++. It does not preprocess, and serves only for what no compiler can be
 * asked: what a text includes, what it declares, and where. */
#pragma once

#include "base/text.h"

/* A name, a number, a quoted literal, the end of a line, or one other character. */
typedef struct {
    const char *start;
    int length; /* 0 at the end of the text */
} Token;

typedef LIST(Token) Tokens;

/* Passes over spaces, comments and continuations, and moves `at` past the token. */
Token token_next(const char **at);

bool token_is(Token token, const char *text);
bool token_equal(Token left, Token right);
bool token_starts_with(Token token, const char *start);
bool token_is_name(Token token);
/* `words` are parted by spaces. */
bool token_is_any(Token token, const char *words);
bool token_is_among(Token token, Strings texts);
char *token_text(Token token, Arena *arena);
/* On one line, with a space wherever the source has any gap. */
char *tokens_text(Tokens tokens, Arena *arena);

typedef struct {
    const char *text; /* as tokens_text gives it */
    size_t number;
} Line;

typedef LIST(Line) Lines;

/* Those that are not blank, with continuations joined. */
Lines lines_of(const char *text, Arena *arena);

typedef struct {
    Token word;    /* after the #; empty if the line is code */
    Token subject; /* after that */
} Directive;

Directive directive_of(const char *line);
