/* A unit is what a compiler is given, and a binary is what it gives back. */
#pragma once

#include "base/codec.h"

/* Our own kernels. */
#define CHECKER_SOURCE "generator/device/kernels/check.cu"
#define TIMER_SOURCE "generator/device/kernels/timer.cu"

typedef enum {
    COMPILER_NVRTC,
    COMPILER_NVCC,
    COMPILER_HOST,
    COMPILER_C,
    COMPILER_COUNT
} CompilerKind;

extern const Schema as_compiler;

static inline bool compiler_needs_toolkit(CompilerKind kind) {
    return kind == COMPILER_NVRTC || kind == COMPILER_NVCC;
}

/* What a specialized kernel takes for granted of one of its parameters. */
typedef struct {
    bool is_restricted;
    bool is_known;
    int64_t align;
    int64_t value; /* if it is known; else the least that it can be */
    int64_t bits;  /* if not 0, the only ones that it can have */
} ParameterFacts;

/* How a kernel's text is rewritten. A number that is not known, or not wanted, is 0. */
typedef struct {
    const char *name; /* without its namespaces and its template's arguments */
    int64_t block[3];
    int64_t least_blocks; /* on one SM, for its launch bounds */
    int64_t grid[3];      /* the script's, which coarsening divides */
    int64_t coarsen;
    int64_t axis;
    int64_t unroll;
    bool has_shared;    /* so a barrier must part the blocks that one block runs */
    bool keeps_indices; /* a function within it could not see other values of threadIdx and the like
                         */
    LIST(ParameterFacts) parameters;
} KernelFacts;

typedef LIST(KernelFacts) KernelFactsList;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that reads well */
typedef struct {
    const char *source; /* from the script's folder; if `builtin`, an embedded file */
    Pairs parameters;   /* macros that are tuned */
    Pairs defines;      /* the others */
    Strings flags;
    Strings include;
    Strings libs;    /* for C and for launchers, as the linker takes them */
    bool uses_cuda;  /* C that needs the toolkit's headers and libraries */
    Strings kernels; /* to look up afterwards, as are the variables */
    Strings variables;
    bool hosted;      /* its "kernels" are launchers, and its binary is a shared object */
    const char *arch; /* that its source requires, such as "sm_90a"; NULL if any will do */
    const char *flaw; /* why no driver could launch it; it then fails to compile, with this log */

    KernelFactsList facts; /* of its kernels that are specialized */
    /* A recorded plan's units have none of these, since a lock entry holds for any machine. */
    CompilerKind compiler;
    const char *target; /* the architecture that it is compiled for */
    const char *text;   /* stands in for the source's own */
    bool builtin;
    bool ptx;      /* that later architectures can also run, in place of a cubin */
    bool probe;    /* see compile/signature.h */
    Strings types; /* that a probe also spells out */
    bool traced;   /* see compile/trace.h */
    bool lean;     /* see compile/compilers/lean.h */
} Unit;

typedef LIST(Unit) Units;

typedef struct {
    Digest hash;   /* of its bytes, which the cache holds */
    Strings names; /* by which it knows the unit's kernels, then its variables */
    bool is_ptx;
    Digest
        device_code; /* of a shared object's kernels, which is all that a lock entry holds it to */
    bool hosted;
    bool stateless; /* no launch can leave anything in it, so one loaded copy serves all */
} Image;

typedef LIST(Image) Images;

/* What is to blame if a unit did not compile. Only the first two are facts about it. */
typedef enum { BLAME_NONE, BLAME_SOURCE, BLAME_TIME_LIMIT, BLAME_HEADER, BLAME_MACHINE } Blame;

/* Whether the very same sources might compile another time. */
static inline bool blame_is_transient(Blame blame) {
    return blame == BLAME_HEADER || blame == BLAME_MACHINE;
}

typedef struct {
    Image image;
    Digest code;         /* of its kernels alone; empty if that does not decide what they do */
    Digest instructions; /* of its kernels, whatever else they depend on; empty if it is no cubin */
    Digest ptx;          /* the hash of what it was assembled from */
    Blame blame;
    Pairs extras; /* digests of the included files that a scan cannot see, by path */
    const char *log;
    double compile_ms;
} Binary;

extern const Schema as_parameter_facts, as_unit, as_image, as_binary;

/* The parameters, and then the defines. */
Pairs unit_macros(const Unit *unit, Arena *arena);
