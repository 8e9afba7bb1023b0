/* A step that launches a kernel. */
#include "device/steps.h"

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

static void note_resources(const Launcher *launcher, size_t step, Result *result) {
    const gs_driver *driver = &launcher->bench->driver;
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

static bool load(Launcher *launcher, size_t position, const Image *image, Error *error) {
    Bench *bench = launcher->bench;
    const Step *step = &launcher->plan->steps.items[position];
    void **module = &launcher->modules[step->unit];
    if (!*module && !(modules_borrow(&bench->modules, image, launcher->instance, module, error) &&
                      set_constants(launcher, *module, image,
                                    launcher->plan->units.items[step->unit].kernels.count, error)))
        return false;
    int status = gs_find_kernel(&bench->driver, *module, image->names.items[step->kernel],
                                &launcher->kernels[position]);
    return bench_succeeded(bench, status, error) && match_parameters(launcher, position, error);
}

static bool open_kernel(Launcher *launcher, size_t step, const Image *image, Result *result,
                        Arena *arena, Error *error) {
    if (!load(launcher, step, image, error)) {
        result_set_failure(result, arena, STATUS_LAUNCH_ERROR, "%s", error->message);
        /* A driver older than the toolkit refuses PTX, and a rewritten kernel is not the user's. */
        return image->is_ptx ||
               launcher->plan->units.items[launcher->plan->steps.items[step].unit].facts.count;
    }
    int status = within_limits(launcher, step, result, arena) ? gs_bind(&launcher->call) : 0;
    if (&launcher->plan->steps.items[step] == plan_main_step(launcher->plan))
        note_resources(launcher, step, result);
    if (status)
        result_set_failure(result, arena, STATUS_LAUNCH_ERROR,
                           "a tensor map or a texture cannot be made: %s",
                           status > 0 ? gs_driver_error(&launcher->bench->driver, status)
                                      : "its buffer is misaligned");
    return true;
}

const StepRunner step_kernel = {open_kernel, gs_enqueue_kernel};
