/* A struct that holds buffers or derived values. Each of its fields is an argument too. */
#pragma once

#include "plain.h"

/* Its numbers are a list of these. The last has the position -1, and the struct's size. */
typedef struct {
    int64_t position;
    int64_t offset;
    int64_t bytes;
} gs_field;

static inline int gs_bind_assembly(gs_call *call, int position) {
    const gs_field *first = gs_numbers_of(call, position);
    const gs_field *end = first;
    while (end->position >= 0)
        end++;
    char *value = gs_compose(call, position, (size_t)end->bytes);
    for (const gs_field *field = first; field < end; field++)
        memcpy(value + field->offset, call->bound[field->position], (size_t)field->bytes);
    return 0;
}
