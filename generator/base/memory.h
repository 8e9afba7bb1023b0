/* Allocation that cannot fail, and arenas for things that die together. */
#pragma once

#include "base/error.h"

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* Calls `release(&variable)` when the variable leaves scope. */
#define SCOPED(release) __attribute__((cleanup(release)))

/* Zeroed. The program ends with a message when memory runs out. */
__attribute__((returns_nonnull)) void *memory_new(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *block, size_t count, size_t size);

/* Makes room for item number `count` in an array that only ever grows by one. */
__attribute__((returns_nonnull)) void *memory_grow(void *items, size_t count, size_t size);

typedef struct {
    struct ArenaBlock *newest;
} Arena;

#define SCOPED_ARENA(name) SCOPED(arena_free) Arena name = {0}

__attribute__((returns_nonnull)) void *arena_new(Arena *arena, size_t count, size_t size);
/* The copy is followed by a NUL, so that it serves for text as well. */
__attribute__((returns_nonnull)) void *arena_copy(Arena *arena, const void *data, size_t size);
__attribute__((returns_nonnull)) char *arena_text(Arena *arena, const char *text);
PRINTF_LIKE(2, 3)
__attribute__((returns_nonnull)) char *arena_format(Arena *arena, const char *pattern, ...);
void arena_free(Arena *arena);

/* A list of borrowed strings. Once it has an item it ends with NULL, as an argv does. */
typedef struct {
    const char **items;
    size_t count;
} Strings;

void strings_add(Strings *list, Arena *arena, const char *item);
void strings_extend(Strings *list, Arena *arena, Strings more);
/* The item's position, or -1. */
int strings_find(Strings list, const char *item);

#define STRINGS(...)                                                                               \
    ((Strings){(const char *[]){__VA_ARGS__, NULL}, COUNT_OF(((const char *[]){__VA_ARGS__}))})
