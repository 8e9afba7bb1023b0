/* A unit with `traced` set notes the lowest and the highest address that its kernels read, and that
 * they write, within each of some windows of memory. On a GPU it must be compiled to PTX. Loads by
 * the tensor cores, by bulk copies and through textures are not seen. */
#pragma once

#include "base/text.h"

/* The module's variable of this name is a list of windows, after which comes one that ends at 0. */
#define TRACE_VARIABLE "gs_trace"

enum { TRACE_MOST_WINDOWS = 64 };

typedef struct {
    uint64_t first; /* it starts above any address */
    uint64_t end;
} TraceRange;

typedef struct {
    TraceRange bounds;
    TraceRange read;
    TraceRange written;
} TraceWindow;

/* Puts a call before each access to global memory. */
void trace_instrument(Buffer *ptx);
/* Turns it into a cubin with the toolkit's ptxas, for a driver that is too old to read it. */
bool trace_assemble(Buffer *ptx, Error *error);
