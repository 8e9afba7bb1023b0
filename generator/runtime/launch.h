/* The one path by which a kernel is launched, while tuning and once shipped. */
#pragma once

#include "driver.h"

enum { GS_MAX_STEPS = 64, GS_MAX_ARGUMENTS = 64, GS_MAX_SIZES = 8 };

typedef enum { GS_PREPARE = 1, GS_RUN = 2, GS_PREPARE_AND_RUN = 3 } gs_phases;

typedef struct {
    int64_t grid[3];
    int64_t block[3];
    int64_t cluster[3]; /* all 0 for none */
    int64_t shared;     /* dynamic, in bytes */
    bool cooperative;
    bool dependent; /* it may start before the step before it has ended */
} gs_shape;

/* Finds a kernel, and lets it have all the shared memory and cluster size that the device has. */
GS_API int gs_find_kernel(const gs_driver *driver, void *module, const char *name, void **function);
/* An empty grid is no work. */
GS_API int gs_enqueue(const gs_driver *driver, void *stream, void *function, const gs_shape *shape,
                      void **parameters);
/* Sets `count` elements of `size` bytes to the low bytes of `bits`. */
GS_API int gs_enqueue_fill(const gs_driver *driver, void *stream, gs_address at, size_t size,
                           uint64_t bits, size_t count);
