/* A program's own host code, which stands in the same file as its kernels. */
#pragma once

#include "base/memory.h"

/* The text with spaces in place of each function that can only be the host's: `main`, one that
 * launches a kernel or calls the CUDA runtime, and any that uses one of those. Lines keep their
 * numbers, and directives stay. */
const char *host_code_removed(const char *text, Arena *arena);
