/* The compilers on this machine, opened when first needed, and the files that they read. */
#pragma once

#include "model/unit.h"

typedef struct {
    const char *folder; /* the script's */
    const char *cache;  /* absolute */

    const char *toolkit;
    const char *versions[COMPILER_COUNT];
    DigestMap sources;
    Arena arena;
} Toolchain;

typedef enum {
    SOURCES_NAMED, /* what #include lines name outright, which takes no compiler to find */
    SOURCES_ALL,   /* for C, also all that the compiler lists; CUDA's are in a binary's `extras` */
    SOURCES_OF_RESULT, /* the same without comments, and the unit's surroundings */
} Sources;

void toolchain_close(Toolchain *toolchain);

/* The variables of the environment that the compilers read. */
#define COMPILER_VARIABLES                                                                         \
    "NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS", "NVCC_CCBIN", "PTXAS_FLAGS", "CPATH",               \
        "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"

/* Such as "nvrtc 13.0.88". NULL if the compiler is missing. */
const char *toolchain_version(Toolchain *toolchain, CompilerKind kind, Error *error);
/* Spends a moment now so that an open compiler runs faster in the workers that start later. */
void toolchain_warm_up(CompilerKind kind);
/* Adds the digests of the unit's source and what it includes, by path. */
bool toolchain_add_sources(Toolchain *toolchain, const Unit *unit, Sources which, Pairs *files,
                           Arena *arena, Error *error);
/* A digest of what else decides a compilation on this machine: variables of the environment, and
 * files that the flags name. Empty if there is nothing of the kind. */
Digest toolchain_surroundings(Toolchain *toolchain, const Unit *unit);
/* Replaces each digest by that of the file's code alone, unless the file has changed since. */
void toolchain_drop_comments(const Toolchain *toolchain, Pairs files, Arena *arena);
/* The first of these files that no longer has its digest, of either sort, or NULL. */
const char *toolchain_changed_file(const Toolchain *toolchain, Pairs files);

/* The folder of the CUDA toolkit, or NULL. */
const char *toolkit_find(Arena *arena, Error *error);
/* The same, with why it was chosen. */
const char *toolkit_choose(Arena *arena, const char **reason, Error *error);
/* The path of one of its programs, such as "nvcc", or NULL. */
const char *toolkit_program(Arena *arena, const char *toolkit, const char *name);
/* The path of one of its libraries, such as "nvrtc", or NULL. */
const char *toolkit_library(Arena *arena, const char *toolkit, const char *name);
/* The folders of its headers. */
Strings toolkit_includes(Arena *arena, const char *toolkit);
