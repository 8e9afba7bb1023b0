/* A step that calls a C function, which enqueues work of its own. It takes a buffer as its address,
 * and the stream last. */
#include "device/steps.h"

typedef struct {
    void (*function)(void **values);
    void *values[GS_MAX_ARGUMENTS + 1];
} Callee;

static bool open_function(Executor *executor, size_t step, const Image *image, Result *result,
                          Arena *arena, Error *error) {
    Callee *callee = executor->kernels[step] = arena_new(arena, 1, sizeof *callee);
    Arguments arguments = executor->plan->arguments;
    (void)result;
    EACH(argument, arguments) {
        const Slot *slot = &executor->bench->slots[POSITION(argument, arguments)];
        callee->values[POSITION(argument, arguments)] =
            argument_is(argument, GS_BY_VALUE) ? argument_c_value(argument, arena)
            : argument->absent                 ? NULL
                               : (void *)(uintptr_t)(slot->block ? slot->data : slot->fresh);
    }
    *(void **)&callee->function =
        modules_c_function(executor->bench->job, image, "gs_reference", error);
    return callee->function != NULL;
}

static int enqueue_function(const gs_call *call, int step, void *stream) {
    Callee *callee = call->kernels[step];
    callee->values[call->recipe->argument_count] = stream;
    callee->function(callee->values);
    return 0;
}

const StepRunner step_function = {open_function, enqueue_function};
