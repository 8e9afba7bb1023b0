/* Where the elements of an array lie. */
#pragma once

#include "linkage.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { GS_MAX_RANK = 8, GS_MAX_STRIDES = 16 };
enum { GS_DENSE = -1 }; /* in place of a stride: the axis follows the next with no gap */

/* The outermost axis comes first. Strides are in elements. */
typedef struct {
    int rank;
    int64_t extents[GS_MAX_RANK];
    int64_t strides[GS_MAX_RANK];
} gs_layout;

static inline int64_t gs_count_of(gs_layout layout) {
    int64_t count = 1;
    for (int axis = 0; axis < layout.rank; axis++)
        count *= layout.extents[axis];
    return count;
}

/* Of the element that comes so far along in row-major order. */
static inline int64_t gs_offset_of(gs_layout layout, int64_t index) {
    int64_t offset = 0;
    for (int axis = layout.rank; axis--; index /= layout.extents[axis])
        offset += index % layout.extents[axis] * layout.strides[axis];
    return offset;
}

/* The elements from its first to its last, gaps included. */
static inline int64_t gs_span_of(gs_layout layout) {
    int64_t count = gs_count_of(layout);
    return count ? 1 + gs_offset_of(layout, count - 1) : 0;
}

/* Whether each axis steps over all that the finer ones span, so that no two elements coincide. */
static inline bool gs_is_disjoint(gs_layout layout) {
    for (int axis = 0; axis < layout.rank; axis++) {
        int64_t finer = 0;
        for (int other = 0; other < layout.rank; other++)
            if (other != axis && layout.strides[other] <= layout.strides[axis])
                finer += (layout.extents[other] - 1) * layout.strides[other];
        if (layout.extents[axis] > 1 && layout.strides[axis] <= finer)
            return false;
    }
    return true;
}

/* A stride that is not dense must be a multiple of so many elements; of 0 if none will do. */
static inline bool gs_serves_stride(int64_t given, int64_t dense, int64_t multiple,
                                    bool may_be_short, bool may_be_zero) {
    if (given == GS_DENSE || given == dense)
        return true;
    bool is_tried = given > dense || (given == 0 ? may_be_zero : may_be_short);
    return given >= 0 && is_tried && multiple && given % multiple == 0;
}

/* Copy between dense elements of so many bytes, and their places in the layout. */
static inline void gs_scatter(gs_layout layout, size_t bytes, char *laid_out, const char *dense) {
    for (int64_t i = 0, count = gs_count_of(layout); i < count; i++)
        memcpy(laid_out + (size_t)gs_offset_of(layout, i) * bytes, dense + (size_t)i * bytes,
               bytes);
}

static inline void gs_gather(gs_layout layout, size_t bytes, char *dense, const char *laid_out) {
    for (int64_t i = 0, count = gs_count_of(layout); i < count; i++)
        memcpy(dense + (size_t)i * bytes, laid_out + (size_t)gs_offset_of(layout, i) * bytes,
               bytes);
}

/* Makes equal those dense elements that share a place in the layout, as a reference must see them.
 * `scratch` has room for the layout's span. */
static inline void gs_fold(gs_layout layout, size_t bytes, char *dense, char *scratch) {
    if (gs_is_disjoint(layout))
        return;
    gs_scatter(layout, bytes, scratch, dense);
    gs_gather(layout, bytes, dense, scratch);
}
