/* How an emitted library describes its variants to the code that loads and launches them. */
#pragma once

#include "../arithmetic.h"
#include "../call.h"
#include "../formula.h"

typedef struct {
    const char *name; /* in the binary */
    gs_type type;
    size_t count;
    gs_fill fill; /* its contents until it is set; with none, it must be set */
} gs_constant;

/* What a caller has set a constant to, which every context gets. */
typedef struct {
    void *values;
    _Atomic size_t count;
} gs_setting;

/* What changes as a library runs. */
typedef struct {
    struct gs_context *_Atomic contexts; /* it only grows, so a launch can walk it with no lock */
    _Atomic unsigned long long revision; /* of the settings */
    gs_setting settings[GS_MAX_ARGUMENTS];
} gs_state;

typedef struct {
    const unsigned char *binary;
    const unsigned char *ptx; /* may be NULL */
    const gs_constant *constants;
    bool hosted; /* the binary is a shared object with launchers */
} gs_image;

typedef struct {
    const char *config;
    const char *specialization; /* "" for a plain one, which alone is chosen by its size */
    int preferred; /* a specialized one that runs in its place where it can; 0 for none */
    const char *gpu;
    int arch;
    bool exact_arch;
    int64_t size[GS_MAX_SIZES];
    double time_ms;
    bool rebuilt;
    int rank;        /* 0 for a winner; its runners-up follow it */
    bool is_reserve; /* it runs only where no winner can, unless a rule chooses it */
    /* On a domain's first variant: how far on the best one is. It avoids, where it can, those that
     * have a bit in `refusing`. */
    int (*rule)(const int64_t *size, uint64_t refusing);
    /* False if it does not accept the size. */
    bool (*plan)(const int64_t *size, const gs_gpu *gpu, gs_math *math, gs_plan *plan);
    /* False if a scalar that the script fixes has another value. NULL if it fixes none. */
    bool (*allows)(const int64_t *size, const gs_gpu *gpu, gs_math *math, void *const *given);
    gs_recipe recipe;
} gs_variant;

typedef struct {
    const char *name;
    const char *identity; /* of the variants, so that what was learnt about others is not used */
    gs_driver_opener *open;
    int size_count;
    int stride_count;                      /* that follow the sizes, wherever a size is passed */
    bool (*is_empty)(const int64_t *size); /* a call at that size has nothing to write */
    int constant_count;
    const gs_image *images;
    int image_count;
    const gs_variant *variants;
    int variant_count;
    int least_cuda; /* that the driver must be for, as 12040 for 12.4 */
    gs_state *state;
    struct {
        const char *name;   /* of the job, as its script has it */
        const char *header; /* the names of its axes and sizes, and "weight" */
        const char *values; /* of its axes, each with a comma */
    } census;
} gs_library;

/* How well a variant suits a GPU; the lowest wins. */
typedef enum { GS_BY_NAME, GS_BY_ARCH, GS_BY_FAMILY, GS_BY_PTX, GS_NOT_AT_ALL } gs_match;

typedef struct {
    gs_match match;
    void *kernels[GS_MAX_STEPS];
} gs_loaded;

/* The library within one CUDA context. */
typedef struct gs_context {
    struct gs_context *next;
    _Atomic unsigned long long id;       /* 0 once released */
    _Atomic unsigned long long revision; /* of the settings that its modules hold */
    char name[256];
    gs_gpu gpu;
    void **modules;      /* for each image */
    gs_loaded *variants; /* for each variant */
    int rule;            /* the variant that has the best suited one; -1 for none */
    struct gs_learner *learner;
    struct gs_texture *_Atomic textures;
} gs_context;

typedef struct {
    int variant; /* -1 for empty work */
    int plain;   /* the same, or the one that it runs in place of */
    const int64_t *size;
    gs_phases phases;
    gs_plan plan;
} gs_choice;

/* A stay in another context than the thread's own. */
typedef struct {
    void *home; /* NULL if the thread had none */
    bool is_away;
} gs_visit;

static gs_driver gs_api;

/* Gives the status back. */
static inline int gs_leave(gs_visit visit, int status) {
    if (visit.is_away)
        gs_api.context_set(visit.home);
    return status;
}

static inline bool gs_has_value(const void *scalar, gs_type type, int64_t bits) {
    return __builtin_memcmp(scalar, &bits, gs_size_of(type)) == 0;
}

GS_API int gs_open_api(const gs_library *library);
/* Makes the stream's context current, until gs_leave. */
GS_API int gs_visit_stream(const gs_library *library, void *stream, gs_visit *visit);
/* Finds or makes the state for the current context, and brings its constants up to date. */
GS_API int gs_enter(const gs_library *library, void *stream, gs_context **context);
/* False if the variant cannot run this size here. */
GS_API bool gs_plan_variant(const gs_library *library, const gs_context *context, int variant,
                            const int64_t *size, gs_plan *plan);
GS_API int gs_choose(const gs_library *library, const gs_context *context, const int64_t *size,
                     gs_choice *choice);
GS_API int gs_launch(const gs_library *library, gs_phases phases, void *stream, const int64_t *size,
                     void **given, void *workspace, size_t bytes);
GS_API int gs_select(const gs_library *library, const int64_t *size, gs_choice *choice,
                     gs_match *match);
/* Enough for the chosen variant, and for any runner-up that might be tried in its place. */
GS_API size_t gs_workspace_for(const gs_library *library, const gs_context *context,
                               const int64_t *size, const gs_choice *choice);
GS_API int gs_set_constant(const gs_library *library, int number, void *stream, const void *values,
                           size_t count);
/* Counts a call, if GRIDSMITH_SIZES names a file. */
GS_API void gs_census_note(const gs_library *library, const int64_t *size);
GS_API const char *gs_strerror(int status);
GS_API int gs_run(const gs_library *library, gs_context *context, const gs_choice *choice,
                  void *stream, void **given, void *workspace, size_t bytes);

/* Self-tuning: adaptive.c, or fixed.c where it is off. */
GS_API int gs_learner_open(const gs_library *library, gs_context *context);
GS_API void gs_learner_close(gs_context *context);
/* Changes the choice to what has been learnt. */
GS_API void gs_learner_advise(const gs_library *library, gs_context *context, const int64_t *size,
                              gs_choice *choice);
GS_API int gs_learner_run(const gs_library *library, gs_context *context, const int64_t *size,
                          gs_choice *choice, void *stream, void **given, void *workspace,
                          size_t bytes);
