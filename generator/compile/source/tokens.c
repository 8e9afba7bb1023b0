#include "compile/source/tokens.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_DELIMITER = 16 }; /* of a raw string */

static bool is_word(char letter) {
    return isalnum((unsigned char)letter) || letter == '_' || letter == '$' ||
           (unsigned char)letter > 127;
}

/* Of a backslash that joins two lines; 0 if there is none here. */
static size_t continuation_length(const char *at) {
    size_t spaces = *at == '\\' ? strspn(at + 1, " \t\r") : 0;
    return *at == '\\' && at[1 + spaces] == '\n' ? spaces + 2 : 0;
}

static const char *past_comment(const char *at) {
    if (at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }
    while (*at && *at != '\n')
        at += GREATER(continuation_length(at), 1);
    return at;
}

static const char *past_gap(const char *at) {
    for (const char *before = NULL; at != before;) {
        before = at;
        at += strspn(at, " \t\r\f\v");
        at += continuation_length(at);
        at = at[0] == '/' && (at[1] == '/' || at[1] == '*') ? past_comment(at) : at;
    }
    return at;
}

/* The closing quote may be missing from a line that is never compiled. */
static const char *past_literal(const char *start) {
    const char *end = start + 1;
    while (*end && *end != '\n' && *end != *start)
        end += 1 + (end[0] == '\\' && end[1]);
    return end + (*end == *start);
}

static const char *past_raw_string(const char *quote) {
    size_t length = strcspn(quote + 1, "( \n");
    for (const char *end = quote; length <= LONGEST_DELIMITER && (end = strchr(end + 1, ')'));)
        if (strncmp(end + 1, quote + 1, length) == 0 && end[1 + length] == '"')
            return end + length + 2;
    return past_literal(quote);
}

/* A number may have apostrophes between its digits. */
static const char *past_word(const char *start) {
    const char *end = start;
    while (is_word(*end) || (*end == '\'' && isdigit((unsigned char)*start) && is_word(end[1])))
        end++;
    bool is_raw = *end == '"' && token_is_any((Token){start, (int)(end - start)}, "R LR uR UR u8R");
    return is_raw ? past_raw_string(end) : end;
}

Token token_next(const char **at) {
    const char *start = past_gap(*at);
    *at = is_word(*start)                   ? past_word(start)
          : *start == '"' || *start == '\'' ? past_literal(start)
                                            : start + (*start != '\0');
    return (Token){start, (int)(*at - start)};
}

bool token_is(Token token, const char *text) {
    return strncmp(token.start, text, (size_t)token.length) == 0 && !text[token.length];
}

bool token_equal(Token left, Token right) {
    return left.length == right.length && memcmp(left.start, right.start, (size_t)left.length) == 0;
}

bool token_starts_with(Token token, const char *start) {
    return (size_t)token.length >= strlen(start) && text_starts_with(token.start, start);
}

bool token_is_name(Token token) {
    return token.length && is_word(*token.start) && !isdigit((unsigned char)*token.start) &&
           token.start[token.length - 1] != '"';
}

bool token_is_any(Token token, const char *words) {
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length == (size_t)token.length && memcmp(words, token.start, length) == 0)
            return true;
    }
    return false;
}

bool token_is_among(Token token, Strings texts) {
    EACH(text, texts)
        if (token_is(token, *text))
            return true;
    return false;
}

char *token_text(Token token, Arena *arena) {
    return arena_copy(arena, token.start, (size_t)token.length);
}

/* A continuation alone is no gap. */
static void put_token(Buffer *text, const char *previous_end, Token token) {
    while (previous_end < token.start && continuation_length(previous_end))
        previous_end += continuation_length(previous_end);
    if (text->size && previous_end < token.start)
        buffer_put(text, " ");
    buffer_add(text, token.start, (size_t)token.length);
}

char *tokens_text(Tokens tokens, Arena *arena) {
    Buffer text = {0};
    EACH(token, tokens)
        put_token(&text, text.size ? token[-1].start + token[-1].length : token->start, *token);
    return buffer_finish(&text, arena);
}

Lines lines_of(const char *text, Arena *arena) {
    Lines lines = {0};
    SCOPED_BUFFER(line);
    for (size_t number = 1; *text; line.size = 0) {
        const char *at = text;
        for (const char *end = at;; end = at) {
            Token token = token_next(&at);
            if (!token.length || *token.start == '\n')
                break;
            put_token(&line, end, token);
        }
        if (line.size)
            *LIST_ADD(arena, &lines) = (Line){arena_copy(arena, line.data, line.size), number};
        for (; text < at; text++)
            number += *text == '\n';
    }
    return lines;
}

Directive directive_of(const char *line) {
    if (!token_is(token_next(&line), "#"))
        return (Directive){{"", 0}, {"", 0}};
    Token word = token_next(&line);
    return (Directive){word.length ? word : (Token){"#", 1}, token_next(&line)};
}
