#include "device/executor.h"

#include "device/shared_memory.h"
#include "device/steps.h"
#include "runtime/shared_object.h"

#include <string.h>

enum { SCRATCH_POISON = 0xCD };

#define STEP_RUNNER(symbol, name) [symbol] = &step_##name,
static const StepRunner *const runners[] = {STEP_KINDS(STEP_RUNNER)};

/* The same description that an artefact has built in. */
static void describe(Executor *executor, Arena *arena) {
    const Plan *plan = executor->plan;
    Bench *bench = executor->bench;
    gs_argument *arguments = arena_new(arena, plan->arguments.count, sizeof *arguments);
    gs_step *steps = arena_new(arena, plan->steps.count, sizeof *steps);
    int numbers = 0;
    EACH(argument, plan->arguments) {
        size_t i = POSITION(argument, plan->arguments);
        arguments[i] = (gs_argument){argument->kind,
                                     argument->type,
                                     (unsigned)argument->align,
                                     argument_is_filled(argument),
                                     plan_prepares(plan, i),
                                     numbers};
        EACH(number, argument->numbers)
            executor->numbers.numbers[numbers++] = number->number;
        executor->numbers.counts[i] = argument->count.number;
        executor->numbers.bits[i] = argument->fill.low.number;
        executor->given[i] = argument_is(argument, GS_BY_VALUE) ? argument_value(argument, arena)
                             : argument->absent ? arena_new(arena, 1, sizeof(gs_address))
                                                : &bench->slots[i].data;
    }
    if (executor->overlay.output != executor->overlay.input)
        executor->given[executor->overlay.input] = executor->given[executor->overlay.output];
    for (size_t i = 0; i < plan->steps.count; i++) {
        executor->numbers.shapes[i] = step_shape(&plan->steps.items[i]);
        steps[i].enqueue = runners[plan->steps.items[i].kind]->enqueue;
        steps[i].prepares = plan->steps.items[i].prepares;
        EACH(position, plan->steps.items[i].arguments)
            steps[i].arguments[steps[i].argument_count++] = (unsigned char)*position;
    }
    executor->recipe =
        (gs_recipe){arguments, (int)plan->arguments.count, steps, (int)plan->steps.count};
    const gs_driver *driver =
        bench->problem.poison ? shared_memory_poisoner(bench) : &bench->driver;
    executor->call =
        (gs_call){driver,           &executor->recipe, &executor->numbers, executor->kernels,
                  &bench->textures, executor->given};
}

bool executor_reserve(Bench *bench, const Plan *plan, Result *result, Arena *arena, Error *error) {
    int status = 0;
    EACH(argument, plan->arguments)
        if (argument_is_elastic(argument) && !status)
            status = bench_reserve(bench, POSITION(argument, plan->arguments), argument);
    result->transient = status == GS_CU_OUT_OF_MEMORY; /* another process may hold the rest */
    if (result->transient)
        result_set_failure(result, arena, STATUS_LAUNCH_ERROR,
                           "its scratch does not fit in the device's memory");
    return result->transient || bench_succeeded(bench, status, error);
}

static bool set_constants(const Executor *executor, void *module, const Image *image,
                          size_t first_name, Error *error) {
    const Bench *bench = executor->bench;
    const gs_driver *loader = gs_loader_of(&bench->driver, image->hosted);
    for (size_t i = 0, name = first_name; i < executor->plan->arguments.count; i++) {
        const Argument *argument = &executor->plan->arguments.items[i];
        gs_address address = 0;
        size_t room = 0;
        if (argument->kind != GS_CONSTANT)
            continue;
        if (loader->module_global(&address, &room, module, image->names.items[name++]) != 0 ||
            room < argument_bytes(argument))
            return fail(error, ERROR_INPUT,
                        "the script gives '%s' %zu bytes, but the source's variable has %zu; make "
                        "them match",
                        argument->name, argument_bytes(argument), room);
        if (!bench_succeeded(
                bench,
                bench->driver.copy(address, bench->slots[i].fresh, argument_bytes(argument), NULL),
                error))
            return false;
    }
    return true;
}

bool executor_load(Executor *executor, const Step *step, const Image *image, Error *error) {
    void **module = &executor->modules[step->unit];
    return *module ||
           (modules_borrow(&executor->bench->modules, image, executor->instance, module, error) &&
            set_constants(executor, *module, image,
                          executor->plan->units.items[step->unit].kernels.count, error));
}

void executor_bind(Executor *executor, Result *result, Arena *arena) {
    int status = gs_bind(&executor->call);
    if (status)
        result_set_failure(result, arena, STATUS_LAUNCH_ERROR,
                           "a tensor map or a texture cannot be made: %s",
                           status > 0 ? gs_driver_error(&executor->bench->driver, status)
                                      : "its buffer is misaligned");
}

bool executor_open(Executor *executor, Bench *bench, const Launch *launch, Result *result,
                   Arena *arena, Error *error) {
    const Runnable *runnable = &launch->runnable;
    executor->instance = launch->instance;
    executor->bench = bench;
    memset(executor->modules, 0, sizeof executor->modules);
    executor->plan = &runnable->plan;
    describe(executor, arena);
    EACH(step, runnable->plan.steps)
        if (result->status == STATUS_OK &&
            !runners[step->kind]->open(executor, POSITION(step, runnable->plan.steps),
                                       &runnable->images.items[step->unit], result, arena, error))
            return false;
    return true;
}

/* A caller's workspace may hold anything, so a variant never finds what its last launch left. */
static int spoil_scratch(const Executor *executor, bool prepared) {
    size_t poison = executor->bench->problem.poison;
    EACH(argument, executor->plan->arguments) {
        size_t i = POSITION(argument, executor->plan->arguments);
        if (argument->kind == GS_SCRATCH && executor->recipe.arguments[i].prepared == prepared &&
            argument_bytes(argument))
            GS_TRY(executor->bench->driver.set8(executor->bench->slots[i].data,
                                                (unsigned char)(poison ? poison : SCRATCH_POISON),
                                                argument_bytes(argument), NULL));
    }
    return 0;
}

static int restore_inouts(const Executor *executor) {
    EACH(argument, executor->plan->arguments) {
        const Slot *slot = &executor->bench->slots[POSITION(argument, executor->plan->arguments)];
        if (argument->kind == GS_INOUT && argument_bytes(argument))
            GS_TRY(executor->bench->driver.copy(slot->data, slot->fresh, argument_bytes(argument),
                                                NULL));
    }
    return 0;
}

int executor_overlay(const Executor *executor) {
    Overlay overlay = executor->overlay;
    const Slot *slots = executor->bench->slots;
    size_t bytes = argument_bytes(&executor->plan->arguments.items[overlay.output]);
    if (overlay.output == overlay.input || !bytes)
        return 0;
    return executor->bench->driver.copy(slots[overlay.output].data, slots[overlay.input].data,
                                        bytes, NULL);
}

int executor_begin(Executor *executor) {
    const Plan *plan = executor->plan;
    EACH(argument, plan->arguments)
        GS_TRY(argument_is_elastic(argument)
                   ? bench_guard(executor->bench, POSITION(argument, plan->arguments),
                                 argument_bytes(argument))
                   : 0);
    if (!plan->steps.items->prepares)
        return 0;
    GS_TRY(restore_inouts(executor));
    GS_TRY(spoil_scratch(executor, true));
    GS_TRY(executor_overlay(executor));
    return executor->refusal = gs_enqueue_call(&executor->call, NULL, GS_PREPARE);
}

int executor_reset(const Executor *executor) {
    GS_TRY(restore_inouts(executor));
    GS_TRY(executor->prepares_each_time ? spoil_scratch(executor, true) : 0);
    return spoil_scratch(executor, false);
}

int executor_run(Executor *executor, void *stream) {
    executor->host_ms = 0;
    return executor->refusal = gs_enqueue_call(
               &executor->call, stream, executor->prepares_each_time ? GS_PREPARE_AND_RUN : GS_RUN);
}

const char *executor_refusal(const Executor *executor) {
    return executor->refusal < 0 ? gs_launcher_reason()
                                 : gs_driver_error(&executor->bench->driver, executor->refusal);
}
