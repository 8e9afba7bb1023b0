#include "base/memory.h"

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

char *arena_vformat(Arena *arena, const char *pattern, va_list values) {
    char *text;
    char *copy = arena_text(arena, required(vasprintf(&text, pattern, values) < 0 ? NULL : text));
    free(text);
    return copy;
}

char *arena_format(Arena *arena, const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    char *text = arena_vformat(arena, pattern, values);
    va_end(values);
    return text;
}

void arena_free(Arena *arena) {
    while (arena->newest) {
        struct ArenaBlock *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}

void *list_add(Arena *arena, void *list, size_t size) {
    LIST(char) any;
    memcpy(&any, list, sizeof any);
    if (is_full(any.count)) {
        char *items = arena_new(arena, 2 * any.count + 2, size);
        any.items = any.count ? memcpy(items, any.items, any.count * size) : items;
    }
    any.count++;
    memcpy(list, &any, sizeof any);
    return memset(any.items + (any.count - 1) * size, 0, size);
}

void strings_add(Strings *list, Arena *arena, const char *item) {
    *LIST_ADD(arena, list) = item;
}

void strings_extend(Strings *list, Arena *arena, Strings more) {
    for (size_t i = 0; i < more.count; i++)
        strings_add(list, arena, more.items[i]);
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void strings_sort(Strings list) {
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, by_text);
}

int strings_find(Strings list, const char *item) {
    for (size_t i = 0; i < list.count; i++)
        if (strcmp(list.items[i], item) == 0)
            return (int)i;
    return -1;
}
