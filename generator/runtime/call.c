#include "call.h"

#include "host_module.h"
#include "kinds/assembly.h"
#include "kinds/plain.h"
#include "kinds/tensor_map.h"
#include "kinds/texture.h"

#define GS_KIND_BINDER(symbol, name, binder, traits) gs_bind_##binder,

GS_API int gs_bind(gs_call *call) {
    static int (*const binders[])(gs_call *, int) = {GS_KINDS(GS_KIND_BINDER)};
    call->composed_bytes = 0;
    for (int i = 0; i < call->recipe->argument_count; i++)
        GS_TRY(binders[call->recipe->arguments[i].kind](call, i));
    return 0;
}

static void gs_gather_parameters(const gs_call *call, int step, void **parameters) {
    const gs_step *own = &call->recipe->steps[step];
    for (int i = 0; i < own->argument_count; i++)
        parameters[i] = call->bound[own->arguments[i]];
}

GS_API int gs_enqueue_kernel(const gs_call *call, int step, void *stream) {
    void *parameters[GS_MAX_ARGUMENTS];
    gs_gather_parameters(call, step, parameters);
    return gs_enqueue(call->driver, stream, call->kernels[step], &call->plan->shapes[step],
                      parameters);
}

static _Thread_local char gs_reason[GS_REASON_BYTES];

GS_API int gs_enqueue_launcher(const gs_call *call, int step, void *stream) {
    void *parameters[GS_MAX_ARGUMENTS + 1];
    gs_gather_parameters(call, step, parameters);
    int outcome =
        ((const gs_host_launcher *)call->kernels[step])->call(parameters, stream, gs_reason);
    return outcome == GS_LAUNCHED ? 0 : outcome == GS_DECLINED ? GS_ERROR_SIZE : GS_ERROR_LAUNCHER;
}

GS_API const char *gs_launcher_reason(void) {
    return gs_reason;
}

GS_API int gs_enqueue_call(const gs_call *call, void *stream, gs_phases phases) {
    const gs_recipe *recipe = call->recipe;
    for (int i = 0; i < recipe->argument_count; i++)
        if (recipe->arguments[i].filled && gs_address_of(call, i) &&
            phases & (recipe->arguments[i].prepared ? GS_PREPARE : GS_RUN))
            GS_TRY(gs_enqueue_fill(call->driver, stream, gs_address_of(call, i),
                                   gs_size_of(recipe->arguments[i].type),
                                   (uint64_t)call->plan->bits[i], (size_t)call->plan->counts[i]));
    for (int i = 0; i < recipe->step_count; i++)
        if (phases & (recipe->steps[i].prepares ? GS_PREPARE : GS_RUN))
            GS_TRY(recipe->steps[i].enqueue(call, i, stream));
    return 0;
}

GS_API void gs_destroy_textures(const gs_driver *driver, struct gs_texture *_Atomic *textures) {
    for (gs_texture *texture; (texture = *textures); free(texture)) {
        *textures = texture->next;
        driver->texture_destroy(texture->handle);
    }
}
