#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *buffer_extend(Buffer *buffer, size_t size) {
    if (buffer->size + size >= buffer->capacity) {
        buffer->capacity = GREATER(2 * buffer->capacity, buffer->size + size + 64);
        buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
    }
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
    return buffer->data + buffer->size - size;
}

void buffer_add(Buffer *buffer, const void *data, size_t size) {
    char *room = buffer_extend(buffer, size);
    if (size)
        memcpy(room, data, size);
}

void buffer_put(Buffer *buffer, const char *text) {
    buffer_add(buffer, text, strlen(text));
}

void buffer_format(Buffer *buffer, const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    size_t length = (size_t)vsnprintf(NULL, 0, pattern, values);
    va_end(values);
    va_start(values, pattern);
    vsnprintf(buffer_extend(buffer, length), length + 1, pattern, values);
    va_end(values);
}

void buffer_separate(Buffer *buffer, const char *separator) {
    if (buffer->size)
        buffer_put(buffer, separator);
}

const char *buffer_text(const Buffer *buffer) {
    return buffer->size ? buffer->data : "";
}

char *buffer_finish(Buffer *buffer, Arena *arena) {
    char *text = arena_copy(arena, buffer->data, buffer->size);
    buffer_free(buffer);
    return text;
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}

bool text_equal(const char *left, const char *right) {
    return left && right ? strcmp(left, right) == 0 : left == right;
}

bool text_starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

bool text_ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && text_equal(text + strlen(text) - strlen(end), end);
}

Strings text_split(Arena *arena, const char *text, const char *separators) {
    Strings pieces = {0};
    char *rest = arena_text(arena, text);
    for (char *piece; (piece = strsep(&rest, separators));)
        if (*piece)
            strings_add(&pieces, arena, piece);
    return pieces;
}

char *text_join(Arena *arena, Strings pieces, const char *separator) {
    Buffer joined = {0};
    for (size_t i = 0; i < pieces.count; i++)
        buffer_format(&joined, "%s%s", i ? separator : "", pieces.items[i]);
    return buffer_finish(&joined, arena);
}

bool text_to_integer(const char *text, int64_t *value) {
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && !*end && !errno;
}

bool text_to_real(const char *text, double *value) {
    char *end;
    *value = strtod(text, &end);
    return end != text && !*end && isfinite(*value);
}

char *text_c_literal(Arena *arena, const char *text) {
    Buffer literal = {0};
    buffer_put(&literal, "\"");
    for (const char *at = text; *at; at++) {
        bool comment_mark = *at == '*' && (at[1] == '/' || (at > text && at[-1] == '/'));
        bool trigraph = at[0] == '?' && at[1] == '?';
        if (*at == '"' || *at == '\\')
            buffer_format(&literal, "\\%c", *at);
        else if (!isprint((unsigned char)*at) || comment_mark || trigraph)
            buffer_format(&literal, "\\%03o", (unsigned char)*at);
        else
            buffer_add(&literal, at, 1);
    }
    buffer_put(&literal, "\"");
    return buffer_finish(&literal, arena);
}

char *text_made_valid(Arena *arena, const char *original) {
    char *copy = arena_text(arena, original);
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);
    for (char *text = copy; *text;) {
        int length = mblen(text, MB_CUR_MAX);
        if (length < 0)
            *text = '?';
        text += GREATER(length, 1);
    }
    uselocale(previous);
    return copy;
}

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *from, const char *to) {
    enum { LONGEST = 64 };
    size_t rows = strnlen(from, LONGEST);
    size_t columns = strnlen(to, LONGEST);
    size_t cost[LONGEST + 1][LONGEST + 1] = {0};
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j) {
                best = cost[i - 1][j - 1] + (tolower(from[i - 1]) != tolower(to[j - 1]));
                best = LESSER(best, LESSER(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
                best = LESSER(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[rows][columns];
}

const char *text_suggest(Arena *arena, const char *word, Strings candidates) {
    const char *nearest = NULL;
    size_t least = strlen(word) / 3 + 2;
    for (size_t i = 0; i < candidates.count; i++) {
        size_t distance = edit_distance(word, candidates.items[i]);
        if (distance < least) {
            least = distance;
            nearest = candidates.items[i];
        }
    }
    if (nearest)
        return arena_format(arena, "; did you mean '%s'?", nearest);
    if (!candidates.count)
        return "";
    return arena_format(arena, "; choose from %s", text_join(arena, candidates, ", "));
}

const char *text_shell_word(Arena *arena, const char *text) {
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                "0123456789_-+=.,/:@";
    SCOPED_BUFFER(word);
    if (text[0] && !text[strspn(text, plain)])
        return text;
    buffer_put(&word, "'");
    for (const char *at = text; *at; at++)
        buffer_add(&word, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    buffer_put(&word, "'");
    return buffer_finish(&word, arena);
}
