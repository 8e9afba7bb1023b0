/* A step that launches a kernel. */
#include "device/steps.h"

static int device_limit(const Executor *executor, int attribute) {
    return gs_device_number(&executor->bench->driver, attribute, executor->bench->device);
}

static int kernel_number(const Executor *executor, size_t step, int attribute) {
    int value = 0;
    executor->bench->driver.function_get(&value, attribute, executor->kernels[step]);
    return value;
}

static bool within_limits(const Executor *executor, size_t step, Result *result, Arena *arena) {
    const gs_shape *shape = &executor->numbers.shapes[step];
    for (int axis = 0; axis < 3; axis++) {
        int block_limit = device_limit(executor, GS_DEVICE_MAX_BLOCK_X + axis);
        int grid_limit = device_limit(executor, GS_DEVICE_MAX_GRID_X + axis);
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
    int64_t shared = shape->shared + kernel_number(executor, step, GS_FUNCTION_STATIC_SHARED);
    if (threads > device_limit(executor, GS_DEVICE_MAX_THREADS))
        return result_fail(result, arena, STATUS_LAUNCH_ERROR,
                           "a block of %ld threads; the device allows %d", threads,
                           device_limit(executor, GS_DEVICE_MAX_THREADS));
    if (threads > kernel_number(executor, step, GS_FUNCTION_MAX_THREADS))
        return result_fail(result, arena, STATUS_LAUNCH_ERROR,
                           "a block of %ld threads; with %d registers each and its launch bounds, "
                           "the kernel allows %d",
                           threads, kernel_number(executor, step, GS_FUNCTION_REGISTERS),
                           kernel_number(executor, step, GS_FUNCTION_MAX_THREADS));
    return shared <= device_limit(executor, GS_DEVICE_MAX_SHARED) ||
           result_fail(result, arena, STATUS_LAUNCH_ERROR,
                       "%ld bytes of shared memory; the device allows %d", shared,
                       device_limit(executor, GS_DEVICE_MAX_SHARED));
}

static void note_resources(const Executor *executor, size_t step, Result *result) {
    const gs_driver *driver = &executor->bench->driver;
    const gs_shape *shape = &executor->numbers.shapes[step];
    int blocks = 0;
    plan_note_shape(executor->plan, result);
    result->registers = kernel_number(executor, step, GS_FUNCTION_REGISTERS);
    result->local_bytes = kernel_number(executor, step, GS_FUNCTION_LOCAL_BYTES);
    result->shared_bytes =
        (double)(kernel_number(executor, step, GS_FUNCTION_STATIC_SHARED) + shape->shared);
    if (result->status == STATUS_OK && driver->occupancy &&
        driver->occupancy(&blocks, executor->kernels[step], (int)result->threads,
                          (size_t)shape->shared) == 0) {
        int warps = ((int)result->threads + 31) / 32;
        result->occupancy =
            32.0 * blocks * warps / device_limit(executor, GS_DEVICE_THREADS_PER_SM);
    }
}

static bool match_parameters(const Executor *executor, size_t position, Error *error) {
    const Step *step = &executor->plan->steps.items[position];
    size_t count = 0;
    size_t offset = 0;
    for (size_t size = 0; executor->bench->driver.function_parameter(executor->kernels[position],
                                                                     count, &offset, &size) == 0;
         count++)
        if (count < step->arguments.count &&
            !step_fits_parameter(executor->plan, step, count, size, error))
            return false;
    return step_fits_count(executor->plan, step, count, error);
}

static bool load(Executor *executor, size_t position, const Image *image, Error *error) {
    Bench *bench = executor->bench;
    const Step *step = &executor->plan->steps.items[position];
    if (!executor_load(executor, step, image, error))
        return false;
    int status = gs_find_kernel(&bench->driver, executor->modules[step->unit],
                                image->names.items[step->kernel], &executor->kernels[position]);
    return bench_succeeded(bench, status, error) && match_parameters(executor, position, error);
}

static bool open_kernel(Executor *executor, size_t step, const Image *image, Result *result,
                        Arena *arena, Error *error) {
    if (!load(executor, step, image, error)) {
        result_set_failure(result, arena, STATUS_LAUNCH_ERROR, "%s", error->message);
        /* A driver older than the toolkit refuses PTX, and a rewritten kernel is not the user's. */
        return image->is_ptx ||
               executor->plan->units.items[executor->plan->steps.items[step].unit].facts.count;
    }
    if (within_limits(executor, step, result, arena))
        executor_bind(executor, result, arena);
    if (&executor->plan->steps.items[step] == plan_main_step(executor->plan))
        note_resources(executor, step, result);
    return true;
}

const StepRunner step_kernel = {open_kernel, gs_enqueue_kernel};
