/* The compilers on this machine, opened when first needed.
 *
 * A unit, the thing compiled, is a JSON object:
 *
 *   source      a path from the script's folder; with `builtin`, the path of an embedded file
 *   text        stands in for the source's own text; with `language` "c" it is C for the CPU
 *   parameters, defines   macros, each an object of strings
 *   flags, include        lists of strings
 *   kernels, variables    the names to look up afterwards
 *   arch        the target: "sm_90", or "host"
 *   nvcc        true for nvcc in place of NVRTC
 *   ptx         true for PTX that later architectures can also run, in place of a cubin */
#pragma once

#include "base/json.h"

typedef enum {
    COMPILER_NVRTC,
    COMPILER_NVCC,
    COMPILER_HOST,
    COMPILER_C,
    COMPILER_COUNT
} CompilerKind;

typedef struct {
    const char *folder; /* the script's */
    const char *cache;  /* absolute */

    const char *toolkit;
    const char *versions[COMPILER_COUNT];
    json_t *scans;
    Arena arena;
} Toolchain;

typedef struct {
    const char *arch;
    bool nvcc;
} Target;

void toolchain_close(Toolchain *toolchain);

/* Such as "nvrtc 13.0.88". NULL if the compiler is missing. */
const char *toolchain_version(Toolchain *toolchain, CompilerKind kind, Error *error);
/* The unit's source and what it includes by name, as {path: digest}. The toolchain owns it. */
const json_t *toolchain_sources(Toolchain *toolchain, const json_t *unit, Error *error);
/* The first file of {path: digest} that has changed, or NULL. */
const char *toolchain_changed_file(const Toolchain *toolchain, const json_t *files);
/* A copy of the unit for this target. An architecture that the unit names itself stays. */
json_t *unit_for_target(const json_t *unit, Target target);
CompilerKind unit_compiler(const json_t *unit);
CompilerKind target_compiler(Target target);

/* The folder of the CUDA toolkit, or NULL. */
const char *toolkit_find(Arena *arena, Error *error);
/* The path of its NVRTC library, or NULL. */
const char *toolkit_nvrtc(Arena *arena, const char *toolkit);
/* The folders of its headers. */
Strings toolkit_includes(Arena *arena, const char *toolkit);
