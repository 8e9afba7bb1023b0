/* Loads a library's variants into each CUDA context that calls it. */
#include "../arch.h"
#include "../shared_object.h"
#include "library.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t gs_contexts_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool gs_api_is_open;
static const char *_Atomic gs_api_problem;

GS_API int gs_open_api(const gs_library *library) {
    if (gs_api_is_open)
        return 0;
    pthread_mutex_lock(&gs_contexts_lock);
    if (!gs_api_is_open) {
        const char *problem = library->open(&gs_api);
        gs_api_problem = problem;
        gs_api_is_open = problem == NULL;
    }
    pthread_mutex_unlock(&gs_contexts_lock);
    return gs_api_is_open ? 0 : GS_ERROR_DRIVER;
}

GS_API int gs_visit_stream(const gs_library *library, void *stream, gs_visit *visit) {
    enum { LAST_DEFAULT_STREAM = 2 }; /* each context has its own of these */
    void *own = NULL;
    *visit = (gs_visit){0};
    GS_TRY(gs_open_api(library));
    if ((uintptr_t)stream <= LAST_DEFAULT_STREAM || gs_api.is_host)
        return 0;
    GS_TRY(gs_api.context_get(&visit->home));
    GS_TRY(gs_api.stream_context(stream, &own));
    visit->is_away = own != visit->home;
    return visit->is_away ? gs_api.context_set(own) : 0;
}

/* A thread that is new to CUDA gets device 0's context, as in the runtime. */
static int gs_current_id(unsigned long long *id) {
    void *current = NULL;
    GS_TRY(gs_api.context_get(&current));
    if (!current) {
        int device = 0;
        GS_TRY(gs_api.device_get(&device, 0));
        GS_TRY(gs_use_device(&gs_api, device));
    }
    GS_TRY(gs_api.context_id(current, id));
    ++*id; /* because 0 marks a released state */
    return 0;
}

static gs_context *gs_find_context(const gs_library *library, unsigned long long id) {
    gs_context *context = library->state->contexts;
    while (context && context->id != id)
        context = context->next;
    return context;
}

static gs_match gs_match_of(const gs_library *library, const gs_variant *variant, const char *name,
                            int arch) {
    const char *forced = getenv("GRIDSMITH_FORCE_PTX");
    bool has_ptx = library->images[variant->recipe.steps[0].image].ptx != NULL;
    gs_fit fit = gs_arch_fit(variant->arch, variant->exact_arch, arch);
    if (fit == GS_UNFIT || (has_ptx && forced && strcmp(forced, "1") == 0))
        return has_ptx ? GS_BY_PTX : GS_NOT_AT_ALL;
    return strcmp(variant->gpu, name) == 0 ? GS_BY_NAME
           : fit == GS_SAME_ARCH           ? GS_BY_ARCH
                                           : GS_BY_FAMILY;
}

static int gs_write_constant(void *module, const gs_image *image, int number, const void *values,
                             size_t count, void *stream) {
    const gs_constant *constant = &image->constants[number];
    gs_address address = 0;
    size_t room = 0;
    size_t bytes = count * gs_size_of(constant->type);
    GS_TRY(gs_loader_of(&gs_api, image->hosted)
               ->module_global(&address, &room, module, constant->name));
    GS_TRY(gs_api.upload(address, values, bytes < room ? bytes : room, stream));
    return gs_api.stream_wait(stream);
}

static int gs_load_image(const gs_library *library, const gs_image *image, bool from_ptx,
                         void **module) {
    GS_TRY(gs_loader_of(&gs_api, image->hosted)
               ->module_load(module, from_ptx ? image->ptx : image->binary));
    for (int i = 0; i < library->constant_count; i++) {
        const gs_constant *constant = &image->constants[i];
        void *values = malloc(constant->count * gs_size_of(constant->type) + 1);
        if (!values)
            return GS_CU_OUT_OF_MEMORY;
        gs_apply_fill(&constant->fill, constant->type, values, constant->count);
        int status = gs_write_constant(*module, image, i, values, constant->count, NULL);
        free(values);
        GS_TRY(status);
    }
    return 0;
}

static int gs_load_variant(const gs_library *library, gs_context *context, int number) {
    const gs_variant *variant = &library->variants[number];
    gs_loaded *loaded = &context->variants[number];
    for (int i = 0; i < variant->recipe.step_count; i++) {
        const gs_step *step = &variant->recipe.steps[i];
        void **module = &context->modules[step->image];
        if (!*module)
            GS_TRY(gs_load_image(library, &library->images[step->image], loaded->match == GS_BY_PTX,
                                 module));
        GS_TRY(library->images[step->image].hosted
                   ? gs_object_symbol(&loaded->kernels[i], *module, step->kernel)
                   : gs_find_kernel(&gs_api, *module, step->kernel, &loaded->kernels[i]));
    }
    return 0;
}

/* PTX is compiled only where no cubin fits. PTX for a later GPU than this one is left out. */
static int gs_load_variants(const gs_library *library, gs_context *context, int arch) {
    bool has_cubin = false;
    int status = GS_ERROR_GPU;
    context->rule = -1;
    for (int i = 0; i < library->variant_count; i++) {
        context->variants[i].match =
            gs_match_of(library, &library->variants[i], context->name, arch);
        has_cubin |=
            context->variants[i].match < GS_BY_PTX && !library->variants[i].specialization[0];
    }
    for (int i = 0; i < library->variant_count; i++) {
        gs_match *match = &context->variants[i].match;
        if (*match < GS_BY_PTX)
            GS_TRY(gs_load_variant(library, context, i));
        else if (*match == GS_BY_PTX && (has_cubin || gs_load_variant(library, context, i) != 0))
            *match = GS_NOT_AT_ALL;
        if (*match == GS_NOT_AT_ALL || library->variants[i].specialization[0])
            continue;
        status = 0;
        if (library->variants[i].rule &&
            (context->rule < 0 || *match < context->variants[context->rule].match))
            context->rule = i;
    }
    return status;
}

static int gs_fill_context(const gs_library *library, gs_context *context) {
    int device = 0;
    context->modules = calloc((size_t)library->image_count, sizeof *context->modules);
    context->variants = calloc((size_t)library->variant_count, sizeof *context->variants);
    if (!context->modules || !context->variants)
        return GS_CU_OUT_OF_MEMORY;
    const char *too_old = gs_check_version(&gs_api, library->least_cuda);
    if (too_old) {
        gs_api_problem = too_old;
        return GS_ERROR_DRIVER;
    }
    GS_TRY(gs_api.context_device(&device));
    GS_TRY(gs_api.device_name(context->name, sizeof context->name, device));
    context->gpu = (gs_gpu){
        .sm_count = gs_device_number(&gs_api, GS_DEVICE_SM_COUNT, device),
        .max_threads_per_block = gs_device_number(&gs_api, GS_DEVICE_MAX_THREADS, device),
        .max_shared_per_block = gs_device_number(&gs_api, GS_DEVICE_MAX_SHARED, device),
        .l2_bytes = gs_device_number(&gs_api, GS_DEVICE_L2_BYTES, device),
    };
    int arch = 10 * gs_device_number(&gs_api, GS_DEVICE_MAJOR, device) +
               gs_device_number(&gs_api, GS_DEVICE_MINOR, device);
    GS_TRY(gs_load_variants(library, context, arch));
    return gs_learner_open(library, context);
}

static void gs_empty_context(const gs_library *library, gs_context *context) {
    context->id = 0;
    context->revision = 0;
    gs_learner_close(context);
    gs_destroy_textures(&gs_api, &context->textures);
    for (int i = 0; context->modules && i < library->image_count; i++)
        if (context->modules[i])
            gs_loader_of(&gs_api, library->images[i].hosted)->module_unload(context->modules[i]);
    free(context->modules);
    free(context->variants);
}

static int gs_make_context(const gs_library *library, unsigned long long id, gs_context **context) {
    if (!(*context = gs_find_context(library, 0))) {
        if (!(*context = calloc(1, sizeof **context)))
            return GS_CU_OUT_OF_MEMORY;
        (*context)->next = library->state->contexts;
        library->state->contexts = *context;
    }
    int status = gs_fill_context(library, *context);
    if (status == 0)
        (*context)->id = id;
    else
        gs_empty_context(library, *context);
    return status;
}

static int gs_apply_settings(const gs_library *library, gs_context *context, void *stream) {
    const gs_state *state = library->state;
    for (int i = 0; context->revision != state->revision && i < library->image_count; i++)
        for (int k = 0; context->modules[i] && k < library->constant_count; k++)
            if (state->settings[k].count)
                GS_TRY(gs_write_constant(context->modules[i], &library->images[i], k,
                                         state->settings[k].values, state->settings[k].count,
                                         stream));
    context->revision = state->revision;
    return 0;
}

GS_API int gs_enter(const gs_library *library, void *stream, gs_context **context) {
    unsigned long long id = 0;
    GS_TRY(gs_open_api(library));
    GS_TRY(gs_current_id(&id));
    *context = gs_find_context(library, id);
    if (*context && (*context)->revision == library->state->revision)
        return 0;
    pthread_mutex_lock(&gs_contexts_lock);
    *context = gs_find_context(library, id);
    int status = *context ? 0 : gs_make_context(library, id, context);
    status = status ? status : gs_apply_settings(library, *context, stream);
    pthread_mutex_unlock(&gs_contexts_lock);
    return status;
}

GS_API int gs_release(const gs_library *library) {
    unsigned long long id = 0;
    if (!gs_api_is_open)
        return 0;
    GS_TRY(gs_current_id(&id));
    pthread_mutex_lock(&gs_contexts_lock);
    gs_context *context = gs_find_context(library, id);
    if (context)
        gs_empty_context(library, context);
    pthread_mutex_unlock(&gs_contexts_lock);
    return 0;
}

/* Values beyond `count` stay as an earlier call set them. */
static int gs_keep_setting(const gs_library *library, int number, const void *values,
                           size_t count) {
    gs_setting *setting = &library->state->settings[number];
    size_t bytes = count * gs_size_of(library->images->constants[number].type);
    if (count >= setting->count) {
        void *room = realloc(setting->values, bytes + 1);
        if (!room)
            return GS_CU_OUT_OF_MEMORY;
        setting->values = room;
        setting->count = count;
    }
    memcpy(setting->values, values, bytes);
    library->state->revision++;
    return 0;
}

/* The stream's context gets the values now, and any other when it is next entered. */
GS_API int gs_set_constant(const gs_library *library, int number, void *stream, const void *values,
                           size_t count) {
    gs_visit visit;
    bool fits = false;
    for (int i = 0; i < library->image_count; i++)
        fits |= count <= library->images[i].constants[number].count;
    if (!fits || !values)
        return values ? GS_ERROR_COUNT : GS_ERROR_POINTER;
    GS_TRY(gs_visit_stream(library, stream, &visit));
    pthread_mutex_lock(&gs_contexts_lock);
    int status = gs_keep_setting(library, number, values, count);
    pthread_mutex_unlock(&gs_contexts_lock);
    return gs_leave(visit, status ? status : gs_enter(library, stream, &(gs_context *){NULL}));
}

GS_API const char *gs_strerror(int status) {
    static const char *const texts[] = {
        [-GS_ERROR_GPU] =
            "no built-in variant runs on this GPU; tune on one like it, and emit again",
        [-GS_ERROR_SIZE] = ("this size is not accepted: it was not tuned, is outside `domain` or "
                            "`accepts`, is beyond what was checked, or its launcher declined it; "
                            "to serve it, list it in "
                            "`sizes` or `check_sizes`"),
        [-GS_ERROR_POINTER] = "a pointer is null or misaligned",
        [-GS_ERROR_WORKSPACE] = "the workspace is null, misaligned or too small",
        [-GS_ERROR_COUNT] = "there are more values than the constant holds",
        [-GS_ERROR_VALUE] = ("a scalar does not fit its type, or differs from the one value that "
                             "the script allows it"),
        [-GS_ERROR_OVERLAP] =
            ("a buffer that is written overlaps another; an output may be the very "
             "memory of an input only if the script gives it `in_place`"),
        [-GS_ERROR_STRIDE] =
            ("these strides are not accepted: one is negative, too large, of a kind that the "
             "kernel did not pass with (unaligned, 0, or below the dense one), or makes elements "
             "of an output coincide"),
        [-GS_ERROR_UNSET] = ("a constant has not been set in full; the library holds none of the "
                             "captured values, so set it before the first launch"),
    };
    const char *problem = gs_api_problem;
    if (status == GS_ERROR_DRIVER)
        return problem ? problem : "the NVIDIA driver is not available";
    if (status == GS_ERROR_LAUNCHER)
        return gs_launcher_reason();
    if (status <= 0)
        return status == 0                ? "no error"
               : status >= GS_ERROR_UNSET ? texts[-status]
                                          : "unknown error";
    return gs_driver_error(&gs_api, status);
}
