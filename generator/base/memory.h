/* Allocation that cannot fail, and arenas for things that die together. */
#pragma once

#include "base/error.h"

#include <stdarg.h>
#include <stddef.h>

/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items may be pointers */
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
__attribute__((returns_nonnull)) char *arena_vformat(Arena *arena, const char *pattern,
                                                     va_list values);
void arena_free(Arena *arena);

/* A list in an arena. Zeroes follow its last item, so a list of strings can serve as an argv. */
#define LIST(Item)                                                                                 \
    struct {                                                                                       \
        Item *items;                                                                               \
        size_t count;                                                                              \
    }

/* Gives the address of a new, zeroed item. Those of earlier items may change. */
#define LIST_ADD(arena, list)                                                                      \
    ((__typeof__((list)->items))list_add(arena, list, sizeof(__typeof__(*(list)->items))))
__attribute__((returns_nonnull)) void *list_add(Arena *arena, void *list, size_t size);

/* Declares `item` as a pointer to each item in turn. */
#define EACH(item, list)                                                                           \
    for (__typeof__(&*(list).items) item = (list).items;                                           \
         item && item < (list).items + (list).count; item++)
#define POSITION(item, list) ((size_t)((item) - (list).items))

typedef LIST(size_t) Positions;

/* It borrows them. */
typedef LIST(const char *) Strings;

void strings_add(Strings *list, Arena *arena, const char *item);
void strings_extend(Strings *list, Arena *arena, Strings more);
void strings_sort(Strings list);
/* The item's position, or -1. */
int strings_find(Strings list, const char *item);

#define STRINGS(...)                                                                               \
    ((Strings){(const char *[]){__VA_ARGS__, NULL}, COUNT_OF(((const char *[]){__VA_ARGS__}))})
