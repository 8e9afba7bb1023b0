/* Arrays on disk: NumPy's format if the name ends in .npy, else the bare elements. */
#pragma once

#include "fill.h"
#include "layout.h"

typedef struct {
    const char *path;
    gs_type type;
    size_t count;
    char problem[1024]; /* why the last call failed */
    gs_layout layout;   /* of rank 0 if any shape will do */
} gs_array_file;

/* The file must hold exactly `count` elements of `type`, flat or in the layout's shape. */
GS_API bool gs_array_read(gs_array_file *array, void *data);
/* Leaves no partial file behind. */
GS_API bool gs_array_write(gs_array_file *array, const void *data);
