/* Growing buffers, and small operations on text. */
#pragma once

#include "base/memory.h"

#include <stdint.h>

/* Owns `data`, which is followed by a NUL once anything was added. */
typedef struct {
    char *data;
    size_t size;
    size_t capacity;
} Buffer;

#define SCOPED_BUFFER(name) SCOPED(buffer_free) Buffer name = {0}

/* Appends `size` bytes for the caller to fill. */
char *buffer_extend(Buffer *buffer, size_t size);
void buffer_add(Buffer *buffer, const void *data, size_t size);
void buffer_put(Buffer *buffer, const char *text);
PRINTF_LIKE(2, 3) void buffer_format(Buffer *buffer, const char *pattern, ...);
/* Appends the separator unless the buffer is empty. */
void buffer_separate(Buffer *buffer, const char *separator);
const char *buffer_text(const Buffer *buffer);
/* Moves the contents into the arena, and leaves the buffer empty. */
char *buffer_finish(Buffer *buffer, Arena *arena);
void buffer_free(Buffer *buffer);

bool text_equal(const char *left, const char *right);
bool text_starts_with(const char *text, const char *start);
bool text_ends_with(const char *text, const char *end);
/* The non-empty pieces between any of the separators. */
Strings text_split(Arena *arena, const char *text, const char *separators);
char *text_join(Arena *arena, Strings pieces, const char *separator);
/* Whether the whole of `text` is such a number. */
bool text_to_integer(const char *text, int64_t *value);
bool text_to_real(const char *text, double *value);
/* A C string literal in plain ASCII. It is also safe inside a comment. */
char *text_c_literal(Arena *arena, const char *text);
/* As one word of a shell's command line. */
const char *text_shell_word(Arena *arena, const char *text);
/* A copy, with '?' for each byte that is not part of valid UTF-8. */
char *text_made_valid(Arena *arena, const char *original);
/* "; did you mean 'x'?" if a candidate is close to `word`, else "; choose from ...". */
const char *text_suggest(Arena *arena, const char *word, Strings candidates);
