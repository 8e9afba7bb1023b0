/* How the runtime's functions are linked.
 *
 * An artefact includes the runtime's .c files with GS_PRIVATE defined. Every function is then
 * static, so any number of artefacts, from any releases, can share a program. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef GS_PRIVATE
#define GS_API static __attribute__((unused))
#else
#define GS_API
#endif
