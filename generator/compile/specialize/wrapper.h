/* The code around a specialized kernel's body. The body becomes a lambda, whose parameters hide the
 * kernel's own and the built-in indices. The kernel calls it with what is known of those. */
#pragma once

#include "compile/source/declarations.h"
#include "model/unit.h"

void wrapper_put_opening(Buffer *out, const Declaration *kernel, const KernelFacts *facts);
void wrapper_put_closing(Buffer *out, const Declaration *kernel, const KernelFacts *facts);
