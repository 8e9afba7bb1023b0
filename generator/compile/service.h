/* The inside of a compile worker. */
#pragma once

#include "compile/toolchain.h"

/* A WorkerMain whose context is the Toolchain. It takes {key, unit, sources, timeout}, and answers
 * with a cache entry, or with {error, kind} for a fault that is not the unit's. */
void compile_service(int channel, const void *context);
