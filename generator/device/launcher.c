#include "device/launcher.h"

#include "device/shared_memory.h"

enum { SCRATCH_POISON = 0xCD };

static int device_limit(const Launcher *launcher, int attribute) {
    return gs_device_number(&launcher->bench->driver, attribute, launcher->bench->device);
}

static int kernel_number(const Launcher *launcher, size_t step, int attribute) {
    int value = 0;
    launcher->bench->driver.function_get(&value, attribute, launcher->kernels[step]);
    return value;
}

static bool within_limits(const Launcher *launcher, size_t step, Result *result, Arena *arena) {
    const gs_shape *shape = &launcher->numbers.shapes[step];
    for (int axis = 0; axis < 3; axis++) {
        int block_limit = device_limit(launcher, GS_DEVICE_MAX_BLOCK_X + axis);
        int grid_limit = device_limit(launcher, GS_DEVICE_MAX_GRID_X + axis);
        if (shape->block[axis] < 1 || shape->block[axis] > block_limit)
            return result_fail(result, arena, STATUS_LAUNCH_ERROR,
                               "block %c is %ld; the device allows 1 to %d", "xyz"[axis],
                               shape -> block[axis], block_limit);
        if (shape->grid[axis] > grid_limit)
            return result_fail(result, arena, STATUS_LAUNCH_ERROR,
                               "grid %c is %ld; the device allows %d", "xyz"[axis],
                               shape -> grid[axis], grid_limit);
    }
    int64_t threads = shape->block[0] * shape->block[1] * shape->block[2];
    int64_t shared = shape->shared + kernel_number(launcher, step, GS_FUNCTION_STATIC_SHARED);
    if (threads > device_limit(launcher, GS_DEVICE_MAX_THREADS))
        return result_fail(result, arena, STATUS_LAUNCH_ERROR,
                           "a block of %ld threads; the device allows %d", threads,
                           device_limit(launcher, GS_DEVICE_MAX_THREADS));
    if (threads > kernel_number(launcher, step, GS_FUNCTION_MAX_THREADS))
        return result_fail(result, arena, STATUS_LAUNCH_ERROR,
                           "a block of %ld threads; with %d registers each and its launch bounds, "
                           "the kernel allows %d",
                           threads, kernel_number(launcher, step, GS_FUNCTION_REGISTERS),
                           kernel_number(launcher, step, GS_FUNCTION_MAX_THREADS));
    return shared <= device_limit(launcher, GS_DEVICE_MAX_SHARED) ||
           result_fail(result, arena, STATUS_LAUNCH_ERROR,
                       "%ld bytes of shared memory; the device allows %d", shared,
                       device_limit(launcher, GS_DEVICE_MAX_SHARED));
}

static void note_resources(const Launcher *launcher, Result *result) {
    const gs_driver *driver = &launcher->bench->driver;
    size_t step = POSITION(plan_main_step(launcher->plan), launcher->plan->steps);
    const gs_shape *shape = &launcher->numbers.shapes[step];
    int blocks = 0;
    plan_note_shape(launcher->plan, result);
    result->registers = kernel_number(launcher, step, GS_FUNCTION_REGISTERS);
    result->local_bytes = kernel_number(launcher, step, GS_FUNCTION_LOCAL_BYTES);
    result->shared_bytes =
        (double)(kernel_number(launcher, step, GS_FUNCTION_STATIC_SHARED) + shape->shared);
    if (result->status == STATUS_OK && driver->occupancy &&
        driver->occupancy(&blocks, launcher->kernels[step], (int)result->threads,
                          (size_t)shape->shared) == 0) {
        int warps = ((int)result->threads + 31) / 32;
        result->occupancy =
            32.0 * blocks * warps / device_limit(launcher, GS_DEVICE_THREADS_PER_SM);
    }
}

static bool match_parameters(const Launcher *launcher, size_t position, Error *error) {
    const Step *step = &launcher->plan->steps.items[position];
    size_t count = 0;
    size_t offset = 0;
    for (size_t size = 0; launcher->bench->driver.function_parameter(launcher->kernels[position],
                                                                     count, &offset, &size) == 0;
         count++)
        if (count < step->arguments.count &&
            !step_fits_parameter(launcher->plan, step, count, size, error))
            return false;
    return step_fits_count(launcher->plan, step, count, error);
}

static bool set_constants(const Launcher *launcher, void *module, const Image *image,
                          size_t first_name, Error *error) {
    const Bench *bench = launcher->bench;
    for (size_t i = 0, name = first_name; i < launcher->plan->arguments.count; i++) {
        const Argument *argument = &launcher->plan->arguments.items[i];
        gs_address address = 0;
        size_t room = 0;
        if (argument->kind != GS_CONSTANT)
            continue;
        if (bench->driver.module_global(&address, &room, module, image->names.items[name++]) != 0 ||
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

static bool load_kernels(Launcher *launcher, Images images, Error *error) {
    Bench *bench = launcher->bench;
    for (size_t i = 0; i < images.count; i++)
        if (!modules_borrow(&bench->modules, &images.items[i], launcher->instance,
                            &launcher->modules[i], error) ||
            !set_constants(launcher, launcher->modules[i], &images.items[i],
                           launcher->plan->units.items[i].kernels.count, error))
            return false;
    for (size_t i = 0; i < launcher->plan->steps.count; i++) {
        const Step *step = &launcher->plan->steps.items[i];
        int status = gs_find_kernel(&bench->driver, launcher->modules[step->unit],
                                    images.items[step->unit].names.items[step->kernel],
                                    &launcher->kernels[i]);
        if (!bench_succeeded(bench, status, error) || !match_parameters(launcher, i, error))
            return false;
    }
    return true;
}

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
                                     argument->kind == GS_SCRATCH && argument->fill.kind,
                                     plan_prepares(plan, i),
                                     numbers};
        EACH(number, argument->numbers)
            launcher->numbers.numbers[numbers++] = number->number;
        launcher->numbers.counts[i] = argument->count.number;
        launcher->numbers.bits[i] = argument->fill.low.number;
        launcher->given[i] = argument_is(argument, GS_BY_VALUE) ? argument_value(argument, arena)
                                                                : &bench->slots[i].data;
    }
    if (launcher->overlay.output != launcher->overlay.input)
        launcher->given[launcher->overlay.input] = launcher->given[launcher->overlay.output];
    for (size_t i = 0; i < plan->steps.count; i++) {
        launcher->numbers.shapes[i] = step_shape(&plan->steps.items[i]);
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

/* A C function takes a buffer as its address, and the stream last. */
static bool open_function(Launcher *launcher, const Image *image, Arena *arena, Error *error) {
    Arguments own = plan_own_arguments(launcher->plan);
    EACH(argument, own) {
        const Slot *slot = &launcher->bench->slots[POSITION(argument, own)];
        launcher->given[POSITION(argument, own)] =
            argument_is(argument, GS_BY_VALUE)
                ? argument_c_value(argument, arena)
                : (void *)(uintptr_t)(slot->block ? slot->data : slot->fresh);
    }
    *(void **)&launcher->function =
        modules_c_function(launcher->bench->job, image, "gs_reference", error);
    return launcher->function != NULL;
}

bool launcher_open(Launcher *launcher, Bench *bench, const Order *order, Result *result,
                   Arena *arena, Error *error) {
    const Runnable *runnable = &order->runnable;
    launcher->instance = order->instance;
    launcher->bench = bench;
    launcher->plan = &runnable->plan;
    describe(launcher, arena);
    if (runnable->call)
        return open_function(launcher, runnable->call, arena, error);
    if (!load_kernels(launcher, runnable->images, error)) {
        result_set_failure(result, arena, STATUS_LAUNCH_ERROR, "%s", error->message);
        return runnable->images.items->is_ptx; /* which a driver older than the toolkit refuses */
    }
    for (size_t i = 0; i < launcher->plan->steps.count && result->status == STATUS_OK; i++)
        within_limits(launcher, i, result, arena);
    note_resources(launcher, result);
    int status = result->status == STATUS_OK ? gs_bind(&launcher->call) : 0;
    if (status)
        result_set_failure(
            result, arena, STATUS_LAUNCH_ERROR, "a tensor map or a texture cannot be made: %s",
            status > 0 ? gs_driver_error(&bench->driver, status) : "its buffer is misaligned");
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
    if (launcher->function || !plan->steps.items->prepares)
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
    if (!launcher->function)
        return launcher->refusal = gs_enqueue_call(&launcher->call, stream, GS_RUN);
    launcher->given[plan_own_arguments(launcher->plan).count] = stream;
    launcher->function(launcher->given);
    return 0;
}
