#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ArenaBlock {
    struct ArenaBlock *older;
    max_align_t data[];
};

static void *required(void *block) {
    if (!block) {
        fputs("gridsmith: out of memory; use smaller sizes or fewer --jobs\n", stderr);
        _Exit(ERROR_MISSING);
    }
    return block;
}

void *memory_new(size_t count, size_t size) {
    return required(calloc(GREATER(count, 1), size));
}

void *memory_resize(void *block, size_t count, size_t size) {
    return required(reallocarray(block, GREATER(count, 1), size));
}

static bool is_full(size_t count) {
    return (count & (count - 1)) == 0; /* capacities are powers of two */
}

void *memory_grow(void *items, size_t count, size_t size) {
    return is_full(count) ? memory_resize(items, 2 * count, size) : items;
}

void *arena_new(Arena *arena, size_t count, size_t size) {
    struct ArenaBlock *block = memory_new(1, sizeof *block + count * size);
    block->older = arena->newest;
    arena->newest = block;
    return block->data;
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_new(arena, size + 1, 1);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_text(Arena *arena, const char *text) {
    return arena_copy(arena, text, strlen(text));
}

char *arena_format(Arena *arena, const char *pattern, ...) {
    char *text;
    va_list values;
    va_start(values, pattern);
    int length = vasprintf(&text, pattern, values);
    va_end(values);
    char *copy = arena_text(arena, required(length < 0 ? NULL : text));
    free(text);
    return copy;
}

void arena_free(Arena *arena) {
    while (arena->newest) {
        struct ArenaBlock *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}

void strings_add(Strings *list, Arena *arena, const char *item) {
    if (is_full(list->count)) {
        const char **items = arena_new(arena, 2 * list->count + 2, sizeof *items);
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = item;
}

void strings_extend(Strings *list, Arena *arena, Strings more) {
    for (size_t i = 0; i < more.count; i++)
        strings_add(list, arena, more.items[i]);
}

int strings_find(Strings list, const char *item) {
    for (size_t i = 0; i < list.count; i++)
        if (strcmp(list.items[i], item) == 0)
            return (int)i;
    return -1;
}
