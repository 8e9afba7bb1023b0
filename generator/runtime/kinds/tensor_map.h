/* A CUtensorMap over a buffer, encoded for each call. */
#pragma once

#include "plain.h"

enum { GS_TENSOR_MAP_RANK = 5, GS_TENSOR_MAP_BYTES = 128 };

/* Its numbers. The driver's enums give the meanings, and the innermost axis comes first. */
typedef struct {
    int64_t buffer;
    int64_t format;
    int64_t rank;
    int64_t interleave;
    int64_t swizzle;
    int64_t promotion;
    int64_t fill;
    struct {
        int64_t extent;
        int64_t stride_bytes;
        int64_t box;
        int64_t step;
    } axes[];
} gs_tensor;

static inline int gs_bind_tensor_map(gs_call *call, int position) {
    const gs_tensor *tensor = gs_numbers_of(call, position);
    void *map = gs_compose(call, position, GS_TENSOR_MAP_BYTES);
    uint64_t extents[GS_TENSOR_MAP_RANK];
    uint64_t strides[GS_TENSOR_MAP_RANK + 1] = {0};
    unsigned box[GS_TENSOR_MAP_RANK];
    unsigned steps[GS_TENSOR_MAP_RANK];
    if (!call->driver->tensor_map)
        return GS_CU_NOT_SUPPORTED;
    for (int i = 0; i < tensor->rank; i++) {
        extents[i] = (uint64_t)tensor->axes[i].extent;
        strides[i] = (uint64_t)tensor->axes[i].stride_bytes;
        box[i] = (unsigned)tensor->axes[i].box;
        steps[i] = (unsigned)tensor->axes[i].step;
        if (!extents[i]) /* there is nothing to read */
            return 0;
    }
    return call->driver->tensor_map(map, (int)tensor->format, (unsigned)tensor->rank,
                                    gs_address_of(call, (int)tensor->buffer), extents, strides + 1,
                                    box, steps, (int)tensor->interleave, (int)tensor->swizzle,
                                    (int)tensor->promotion, (int)tensor->fill);
}
