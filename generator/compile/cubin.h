/* What can be read from a cubin without a driver. */
#pragma once

#include "base/digest.h"

/* Whether it has no variable in global memory, so that no launch can leave anything in it. */
bool cubin_is_stateless(const Buffer *cubin);
/* A function that it calls and does not hold, so that it cannot load; else NULL. */
const char *cubin_unresolved(const Buffer *cubin);
/* Of the device code in a shared object that nvcc made. Empty if it has none. */
Digest cubin_embedded(const Buffer *object);
/* Equal for kernels with the same machine code and limits, whatever their names and whatever else
 * is in their cubins. Empty if the code may depend on the rest. */
Digest cubin_code(const Buffer *cubin, Strings kernels);
/* A digest of the kernels' instructions, whatever else they depend on. Empty if it is no cubin. */
Digest cubin_instructions(const Buffer *buffer, Strings kernels);
