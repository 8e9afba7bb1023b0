#include "device/launcher.h"

#include "device/check.h"

#include <string.h>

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
    const gs_shape *shape = &launcher->plan.steps[step].shape;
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
    const gs_shape *shape = &launcher->plan.steps[0].shape;
    int blocks = 0;
    plan_note_shape(&launcher->plan, result);
    result->registers = kernel_number(launcher, 0, GS_FUNCTION_REGISTERS);
    result->local_bytes = kernel_number(launcher, 0, GS_FUNCTION_LOCAL_BYTES);
    result->shared_bytes =
        (double)(kernel_number(launcher, 0, GS_FUNCTION_STATIC_SHARED) + shape->shared);
    if (result->status == STATUS_OK && driver->occupancy &&
        driver->occupancy(&blocks, launcher->kernels[0], (int)result->threads,
                          (size_t)shape->shared) == 0) {
        int warps = ((int)result->threads + 31) / 32;
        result->occupancy =
            32.0 * blocks * warps / device_limit(launcher, GS_DEVICE_THREADS_PER_SM);
    }
}

static bool match_parameters(const Launcher *launcher, size_t position, Error *error) {
    const Step *step = &launcher->plan.steps[position];
    size_t count = 0;
    size_t offset = 0;
    for (size_t size = 0; launcher->bench->driver.function_parameter(launcher->kernels[position],
                                                                     count, &offset, &size) == 0;
         count++) {
        const Argument *argument =
            count < step->argument_count ? &launcher->plan.arguments[step->arguments[count]] : NULL;
        size_t given =
            argument && role_is_value(argument->role) ? argument->bytes : sizeof(gs_address);
        if (argument && given != size)
            return fail(error, ERROR_INPUT,
                        "parameter %zu of %s takes %zu bytes, but the argument '%s' has %zu; make "
                        "`args` match the kernel",
                        count + 1, step->name, size, argument->name, given);
    }
    return count == step->argument_count ||
           fail(error, ERROR_INPUT,
                "%s takes %zu parameters, but is given %zu arguments; make `args` match the kernel",
                step->name, count, step->argument_count);
}

static const char *name_in(const json_t *binary, size_t position) {
    return json_string_value(json_array_get(json_object_get(binary, "names"), position));
}

static bool set_constants(const Launcher *launcher, void *module, const json_t *binary,
                          size_t first_name, Error *error) {
    const Bench *bench = launcher->bench;
    for (size_t i = 0, name = first_name; i < launcher->plan.argument_count; i++) {
        const Argument *argument = &launcher->plan.arguments[i];
        gs_address address = 0;
        size_t room = 0;
        if (argument->role != ROLE_CONSTANT)
            continue;
        if (bench->driver.module_global(&address, &room, module, name_in(binary, name++)) != 0 ||
            room < argument->bytes)
            return fail(error, ERROR_INPUT,
                        "the script gives '%s' %zu bytes, but the source's variable has %zu; make "
                        "them match",
                        argument->name, argument->bytes, room);
        if (!bench_succeeded(
                bench, bench->driver.copy(address, bench->slots[i].fresh, argument->bytes, NULL),
                error))
            return false;
    }
    return true;
}

static bool load_kernels(Launcher *launcher, const json_t *variant, Error *error) {
    const Bench *bench = launcher->bench;
    const json_t *binaries = json_object_get(variant, "binaries");
    JSON_EACH(unit, json_object_get(json_object_get(variant, "plan"), "units")) {
        const json_t *binary = json_array_get(binaries, unit_index);
        void **module = &launcher->modules[unit_index];
        if (!bench_load_module(bench, binary, module, error) ||
            !set_constants(launcher, *module, binary,
                           json_array_size(json_object_get(unit, "kernels")), error))
            return false;
    }
    for (size_t i = 0; i < launcher->plan.step_count; i++) {
        const Step *step = &launcher->plan.steps[i];
        const char *name = name_in(json_array_get(binaries, step->unit), step->kernel);
        if (!bench_succeeded(bench,
                             gs_find_kernel(&bench->driver, launcher->modules[step->unit], name,
                                            &launcher->kernels[i]),
                             error) ||
            !match_parameters(launcher, i, error))
            return false;
    }
    return true;
}

static int allocate_scratch(Launcher *launcher) {
    Bench *bench = launcher->bench;
    for (size_t i = 0; i < launcher->plan.argument_count; i++) {
        Guarded *scratch = &launcher->scratch[i];
        if (launcher->plan.arguments[i].role != ROLE_SCRATCH)
            continue;
        GS_TRY(guarded_allocate(bench, scratch, &launcher->plan.arguments[i], i));
        check_watch_guards(bench, i, scratch);
    }
    return check_remember(bench, launcher->first_region);
}

static void point_at_arguments(Launcher *launcher) {
    for (size_t i = 0; i < launcher->plan.step_count; i++)
        for (size_t k = 0; k < launcher->plan.steps[i].argument_count; k++) {
            size_t at = launcher->plan.steps[i].arguments[k];
            Argument *argument = &launcher->plan.arguments[at];
            Guarded *buffer = argument->role == ROLE_SCRATCH ? &launcher->scratch[at]
                                                             : &launcher->bench->slots[at].live;
            launcher->parameters[i][k] =
                role_is_value(argument->role) ? (void *)argument->value : &buffer->data;
        }
}

bool launcher_open(Launcher *launcher, Bench *bench, const json_t *variant, Result *result,
                   Arena *arena, Error *error) {
    memset(launcher, 0, sizeof *launcher);
    launcher->bench = bench;
    launcher->first_region = bench->watched.count;
    plan_from_json(&launcher->plan, json_object_get(variant, "plan"));
    if (!load_kernels(launcher, variant, error))
        return false;
    for (size_t i = 0; i < launcher->plan.step_count && result->status == STATUS_OK; i++)
        within_limits(launcher, i, result, arena);
    note_resources(launcher, result);
    point_at_arguments(launcher);
    int status = result->status == STATUS_OK ? allocate_scratch(launcher) : 0;
    if (status == GS_CU_OUT_OF_MEMORY)
        result_set_failure(result, arena, STATUS_LAUNCH_ERROR,
                           "its scratch does not fit in the device's memory");
    return status == GS_CU_OUT_OF_MEMORY || bench_succeeded(bench, status, error);
}

void launcher_close(Launcher *launcher) {
    Bench *bench = launcher->bench;
    bench->watched.count = launcher->first_region;
    for (size_t i = 0; i < GS_MAX_ARGUMENTS; i++)
        guarded_release(bench, &launcher->scratch[i]);
    for (size_t i = 0; i < GS_MAX_STEPS && launcher->modules[i]; i++)
        bench->driver.module_unload(launcher->modules[i]);
}

/* A caller's workspace may hold anything, so a variant never finds what its last launch left. */
static int reset(void *context) {
    const Launcher *launcher = context;
    const Bench *bench = launcher->bench;
    for (size_t i = 0; i < launcher->plan.argument_count; i++) {
        const Argument *argument = &launcher->plan.arguments[i];
        if (argument->role == ROLE_INOUT && argument->bytes)
            GS_TRY(bench->driver.copy(bench->slots[i].live.data, bench->slots[i].fresh,
                                      argument->bytes, NULL));
        if (argument->role == ROLE_SCRATCH && argument->bytes)
            GS_TRY(bench->driver.set8(launcher->scratch[i].data, SCRATCH_POISON, argument->bytes,
                                      NULL));
    }
    return 0;
}

static int run(void *context) {
    Launcher *launcher = context;
    const gs_driver *driver = &launcher->bench->driver;
    for (size_t i = 0; i < launcher->plan.argument_count; i++) {
        const Argument *argument = &launcher->plan.arguments[i];
        if (argument->role == ROLE_SCRATCH && argument->fill.kind)
            GS_TRY(gs_enqueue_fill(driver, NULL, launcher->scratch[i].data,
                                   gs_size_of(argument->type), argument->fill.low,
                                   argument->count));
    }
    for (size_t i = 0; i < launcher->plan.step_count && !launcher->refusal; i++)
        launcher->refusal = gs_enqueue(driver, NULL, launcher->kernels[i],
                                       &launcher->plan.steps[i].shape, launcher->parameters[i]);
    return launcher->refusal;
}

gs_work launcher_work(Launcher *launcher) {
    return (gs_work){reset, run, launcher};
}
