#include "compile/source/lines.h"

#include <ctype.h>
#include <string.h>

static bool is_word(char letter) {
    return isalnum((unsigned char)letter) || letter == '_' || letter == '$' || letter < 0;
}

Token token_next(const char **at) {
    const char *start = *at + strspn(*at, " \t\r\f\v");
    const char *end = start + (*start != '\0');
    if (is_word(*start)) {
        while (is_word(*end) || (*end == '\'' && isdigit((unsigned char)*start)))
            end++;
    } else if (*start == '"' || *start == '\'') {
        while (*end && *end != '\n' && *end != *start)
            end += 1 + (end[0] == '\\' && end[1]);
        end += *end == *start;
    }
    *at = end;
    return (Token){start, (int)(end - start)};
}

bool token_is(Token token, const char *text) {
    return strncmp(token.start, text, (size_t)token.length) == 0 && !text[token.length];
}

bool token_is_name(Token token) {
    return token.length && is_word(*token.start) && !isdigit((unsigned char)*token.start);
}

bool token_is_among(Token token, Strings texts) {
    EACH(text, texts)
        if (token_is(token, *text))
            return true;
    return false;
}

static const char *past_comment(const char *at) {
    const char *end = at[1] == '*' ? strstr(at + 2, "*/") : NULL;
    if (at[1] == '*')
        return end ? end + 2 : at + strlen(at);
    for (end = at; *end && (*end != '\n' || end[-1] == '\\');)
        end++;
    return end;
}

/* Adds one logical line to the buffer, and gives the start of the next. */
static const char *read_line(const char *at, Buffer *line) {
    while (*at && *at != '\n') {
        const char *start = at;
        if (at[0] == '\\' && at[1] == '\n') {
            at += 2;
        } else if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
            at = past_comment(at);
            buffer_put(line, " ");
        } else {
            at += isspace((unsigned char)*at) ? 1 : token_next(&(const char *){at}).length;
            buffer_add(line, start, (size_t)(at - start));
        }
    }
    return at + (*at == '\n');
}

Lines lines_of(const char *text, Arena *arena) {
    Lines lines = {0};
    SCOPED_BUFFER(line);
    for (size_t number = 1; *text; line.size = 0) {
        const char *next = read_line(text, &line);
        if (strspn(buffer_text(&line), " \t\r\f\v") < line.size)
            *LIST_ADD(arena, &lines) = (Line){arena_text(arena, line.data), number};
        for (; text < next; text++)
            number += *text == '\n';
    }
    return lines;
}
