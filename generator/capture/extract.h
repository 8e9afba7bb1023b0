/* Copies one buffer's data out of a capture, for a script to read. */
#pragma once

#include "capture/capture.h"
#include "model/argument.h"

typedef struct {
    size_t shape; /* among the kernel's; it has a snapshot */
    size_t region;
    bool is_after;
    gs_type type;
    size_t bytes;
    const char *path;
} Extraction;

/* Of the finite values. Both are 0 if there is none. */
typedef struct {
    double low;
    double high;
} ValueRange;

extern const Schema as_extraction, as_value_range;

/* Only its owner can read the file. */
bool extract_buffer(const CapturedKernel *kernel, const Extraction *asked, ValueRange *range,
                    Error *error);
