#include "device/launcher.h"

#include "device/shared_memory.h"
#include "device/steps.h"

#include <string.h>

enum { SCRATCH_POISON = 0xCD };

#define STEP_RUNNER(symbol, name) [symbol] = &step_##name,
static const StepRunner *const runners[] = {STEP_KINDS(STEP_RUNNER)};

/* The same description that an artefact has built in. */
static void describe(Launcher *launcher, Arena *arena) {
    const Plan *plan = launcher->plan;
    Bench *bench = launcher->bench;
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
            launcher->numbers.numbers[numbers++] = number->number;
        launcher->numbers.counts[i] = argument->count.number;
        launcher->numbers.bits[i] = argument->fill.low.number;
        launcher->given[i] = argument_is(argument, GS_BY_VALUE) ? argument_value(argument, arena)
                             : argument->absent ? arena_new(arena, 1, sizeof(gs_address))
                                                : &bench->slots[i].data;
    }
    if (launcher->overlay.output != launcher->overlay.input)
        launcher->given[launcher->overlay.input] = launcher->given[launcher->overlay.output];
    for (size_t i = 0; i < plan->steps.count; i++) {
        launcher->numbers.shapes[i] = step_shape(&plan->steps.items[i]);
        steps[i].enqueue = runners[plan->steps.items[i].kind]->enqueue;
        steps[i].prepares = plan->steps.items[i].prepares;
        EACH(position, plan->steps.items[i].arguments)
            steps[i].arguments[steps[i].argument_count++] = (unsigned char)*position;
    }
    launcher->recipe =
        (gs_recipe){arguments, (int)plan->arguments.count, steps, (int)plan->steps.count};
    const gs_driver *driver =
        bench->problem.poison ? shared_memory_poisoner(bench) : &bench->driver;
    launcher->call =
        (gs_call){driver,           &launcher->recipe, &launcher->numbers, launcher->kernels,
                  &bench->textures, launcher->given};
}

bool launcher_reserve(Bench *bench, const Plan *plan, Result *result, Arena *arena, Error *error) {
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

bool launcher_open(Launcher *launcher, Bench *bench, const Launch *launch, Result *result,
                   Arena *arena, Error *error) {
    const Runnable *runnable = &launch->runnable;
    launcher->instance = launch->instance;
    launcher->bench = bench;
    memset(launcher->modules, 0, sizeof launcher->modules);
    launcher->plan = &runnable->plan;
    describe(launcher, arena);
    EACH(step, runnable->plan.steps)
        if (result->status == STATUS_OK &&
            !runners[step->kind]->open(launcher, POSITION(step, runnable->plan.steps),
                                       &runnable->images.items[step->unit], result, arena, error))
            return false;
    return true;
}

/* A caller's workspace may hold anything, so a variant never finds what its last launch left. */
static int spoil_scratch(const Launcher *launcher, bool prepared) {
    size_t poison = launcher->bench->problem.poison;
    EACH(argument, launcher->plan->arguments) {
        size_t i = POSITION(argument, launcher->plan->arguments);
        if (argument->kind == GS_SCRATCH && launcher->recipe.arguments[i].prepared == prepared &&
            argument_bytes(argument))
            GS_TRY(launcher->bench->driver.set8(launcher->bench->slots[i].data,
                                                (unsigned char)(poison ? poison : SCRATCH_POISON),
                                                argument_bytes(argument), NULL));
    }
    return 0;
}

static int restore_inouts(const Launcher *launcher) {
    EACH(argument, launcher->plan->arguments) {
        const Slot *slot = &launcher->bench->slots[POSITION(argument, launcher->plan->arguments)];
        if (argument->kind == GS_INOUT && argument_bytes(argument))
            GS_TRY(launcher->bench->driver.copy(slot->data, slot->fresh, argument_bytes(argument),
                                                NULL));
    }
    return 0;
}

int launcher_overlay(const Launcher *launcher) {
    Overlay overlay = launcher->overlay;
    const Slot *slots = launcher->bench->slots;
    size_t bytes = argument_bytes(&launcher->plan->arguments.items[overlay.output]);
    if (overlay.output == overlay.input || !bytes)
        return 0;
    return launcher->bench->driver.copy(slots[overlay.output].data, slots[overlay.input].data,
                                        bytes, NULL);
}

int launcher_begin(Launcher *launcher) {
    const Plan *plan = launcher->plan;
    EACH(argument, plan->arguments)
        GS_TRY(argument_is_elastic(argument)
                   ? bench_guard(launcher->bench, POSITION(argument, plan->arguments),
                                 argument_bytes(argument))
                   : 0);
    if (!plan->steps.items->prepares)
        return 0;
    GS_TRY(restore_inouts(launcher));
    GS_TRY(spoil_scratch(launcher, true));
    GS_TRY(launcher_overlay(launcher));
    return launcher->refusal = gs_enqueue_call(&launcher->call, NULL, GS_PREPARE);
}

int launcher_reset(const Launcher *launcher) {
    GS_TRY(restore_inouts(launcher));
    return spoil_scratch(launcher, false);
}

int launcher_run(Launcher *launcher, void *stream) {
    return launcher->refusal = gs_enqueue_call(&launcher->call, stream, GS_RUN);
}
