/* One call of a variant: its arguments bound, and its steps enqueued. Only a new texture allocates.
 */
#pragma once

#include "element.h"
#include "kinds.h"
#include "launch.h"
#include "layout.h"

enum { GS_MAX_NUMBERS = 384, GS_MAX_COMPOSED_BYTES = 8192 };

/* Positive statuses are the driver's. */
enum {
    GS_ERROR_DRIVER = -1,
    GS_ERROR_GPU = -2,
    GS_ERROR_SIZE = -3,
    GS_ERROR_POINTER = -4,
    GS_ERROR_WORKSPACE = -5,
    GS_ERROR_COUNT = -6,
    GS_ERROR_VALUE = -7,
    GS_ERROR_OVERLAP = -8,
    GS_ERROR_STRIDE = -9,
    GS_ERROR_UNSET = -10,
    GS_ERROR_LAUNCHER = -11,
};

typedef struct {
    gs_kind kind;
    gs_type type;
    unsigned align;
    bool filled;       /* each call sets it first */
    bool prepared;     /* scratch that a preparing step is given */
    int first_number;  /* of a composed one */
    uint64_t in_place; /* a bit for each input whose very memory this output may be */
    bool optional;
} gs_argument;

typedef struct gs_call gs_call;

typedef struct {
    int (*enqueue)(const gs_call *call, int step, void *stream); /* as its kind is run */
    int image;
    const char *kernel;
    int argument_count;
    unsigned char arguments[GS_MAX_ARGUMENTS];
    bool prepares;
} gs_step;

/* What a variant does at every size. */
typedef struct {
    const gs_argument *arguments;
    int argument_count;
    const gs_step *steps;
    int step_count;
} gs_recipe;

/* Its numbers at one size. */
typedef struct {
    gs_shape shapes[GS_MAX_STEPS];
    int64_t counts[GS_MAX_ARGUMENTS];
    int64_t bits[GS_MAX_ARGUMENTS];  /* of a derived argument, or of a buffer's fill */
    int64_t numbers[GS_MAX_NUMBERS]; /* of the composed arguments */
} gs_plan;

struct gs_call {
    const gs_driver *driver;
    const gs_recipe *recipe;
    const gs_plan *plan;
    void *const *kernels;                 /* for each step */
    struct gs_texture *_Atomic *textures; /* those made so far in this context */
    /* For each argument that is passed, and for scratch: its value, or where its address is. */
    void **given;
    void *bound[GS_MAX_ARGUMENTS]; /* what a kernel is given for each */
    size_t composed_bytes;
    _Alignas(128) char composed[GS_MAX_COMPOSED_BYTES];
};

/* Sets `bound`, which serves for as long as `given` does. */
GS_API int gs_bind(gs_call *call);
GS_API int gs_enqueue_kernel(const gs_call *call, int step, void *stream);
/* A launcher that declines the call gives GS_ERROR_SIZE. */
GS_API int gs_enqueue_launcher(const gs_call *call, int step, void *stream);
/* Why this thread's last launcher did not launch. */
GS_API const char *gs_launcher_reason(void);
GS_API int gs_enqueue_call(const gs_call *call, void *stream, gs_phases phases);
/* No launch that uses one may be under way. */
GS_API void gs_destroy_textures(const gs_driver *driver, struct gs_texture *_Atomic *textures);
