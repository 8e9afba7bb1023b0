/* What each compiler implements. All of it but `open` runs in a worker, in the script's folder. */
#pragma once

#include "compile/source/scan.h"
#include "compile/toolchain.h"

typedef struct {
    const Toolchain *toolchain;
    const Unit *unit;
    const Scan *scan;
    const char *text; /* the whole input, macros included */
    Arena *arena;

    Buffer binary;
    const char *ptx;  /* that it was assembled from */
    Strings names;    /* by which the binary knows the kernels, then the variables */
    Strings included; /* every file that was read */
    const char *log;
    bool declares_host_functions; /* which NVRTC must be told to take for device functions */
    bool interrupted;             /* the compiler was killed, or ran out of something */
} Compilation;

typedef struct {
    /* Gives the compiler's name and version, in the toolchain's arena, or NULL. */
    const char *(*open)(Toolchain *toolchain, Error *error);
    /* A source that does not compile leaves `binary` empty. An error ends the whole run. */
    bool (*compile)(Compilation *compilation, Error *error);
    /* Readies an open compiler for much work, before the workers start. It may be NULL. */
    void (*warm_up)(void);
} Compiler;

extern const Compiler compiler_nvrtc, compiler_nvcc, compiler_host, compiler_c;
extern const Compiler *const compilers[COMPILER_COUNT];

/* NVRTC must be open. */
bool nvrtc_takes_option(const char *option);

/* The unit's `include` folders as -I options, and its `flags`. */
void compilation_add_options(const Compilation *compilation, Strings *options);
/* Runs a compiler that was given -H, parting the files that it read from its log. */
bool compilation_run(Compilation *compilation, Strings argv, const char *input, bool *succeeded,
                     Error *error);
/* The text, followed by what exports each kernel or launcher and each variable from a shared
 * object. It sets the names. */
const char *compilation_with_exports(Compilation *compilation);
/* The name that a header of ours is included by, for embedded file `path`; NULL for other files. */
const char *compilation_header_name(const char *path);
