/* Where a configuration runs: at a size, on a GPU. */
#pragma once

#include "model/unit.h"
#include "runtime/arch.h"

typedef struct {
    const char *name;
    int64_t value;
} Extent;

typedef LIST(Extent) Size;
typedef LIST(Size) Sizes;

/* What a script sees. */
typedef struct {
    const char *name;
    const char *arch; /* "sm_90", or "host" */
    int64_t sm_count;
    int64_t max_threads_per_block;
    int64_t max_shared_per_block;
    int64_t l2_bytes;
} Gpu;

typedef struct {
    Gpu facts;
    const char *driver;
    int64_t memory_bytes;
    double peak_bytes_per_s;
    double peak_flops;
    const char *uuid; /* of the very card; it is never stored */
} Hardware;

typedef enum {
    SPACING_DENSE,
    SPACING_PADDED, /* each leaves a gap */
    SPACING_SHORT,  /* they are in reverse order, and an input's rows overlap */
    SPACING_ZERO,   /* an input's are 0, as in a broadcast */
} SpacingKind;

/* What the gate makes of the strides that a caller may choose. */
typedef struct {
    SpacingKind kind;
    int64_t bytes; /* of which each is a multiple */
} Spacing;

typedef struct {
    Size size;
    const Gpu *gpu;
    CompilerKind compiler; /* of kernels, unless this is the host device */
    Spacing spacing;
} Place;

extern const Schema as_size, as_sizes, as_gpu, as_hardware, as_spacing;

/* -1 if it has no such name. */
int64_t size_get(Size size, const char *name);
bool size_equal(Size left, Size right);
/* `limit` gives the most for some of the names. */
bool size_is_within(Size size, Size limit);
/* The sum over the names of how many times larger one is, in logarithms. */
double size_distance(Size left, Size right);
bool gpu_equal(const Gpu *left, const Gpu *right);

static inline bool gpu_is_host(const Gpu *gpu) {
    return text_equal(gpu->arch, "host");
}

static inline CompilerKind place_compiler(Place place) {
    return gpu_is_host(place.gpu) ? COMPILER_HOST : place.compiler;
}

/* A unit of kernels, with the compiler and the target that it has there. */
Unit unit_at(Unit unit, Place place);

/* 90 for "sm_90" or "sm_90a"; 0 for "host". */
int arch_number(const char *arch);
gs_fit arch_fit(const char *built, const char *present);
