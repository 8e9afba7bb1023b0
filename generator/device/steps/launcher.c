/* A step that calls a host function of the source, which launches kernels of its own. */
#include "device/shared_memory.h"
#include "device/steps.h"
#include "runtime/shared_object.h"

static bool match_parameters(const Plan *plan, const Step *step, const gs_host_launcher *launcher,
                             Error *error) {
    if (!step_fits_count(plan, step, launcher->parameter_count, error))
        return false;
    for (size_t i = 0; i < step->arguments.count; i++)
        if (!step_fits_parameter(plan, step, i, launcher->parameter_sizes[i], error))
            return false;
    return true;
}

static bool open_launcher(Executor *executor, size_t position, const Image *image, Result *result,
                          Arena *arena, Error *error) {
    const Step *step = &executor->plan->steps.items[position];
    void **launcher = &executor->kernels[position];
    if (!executor_load(executor, step, image, error))
        return false;
    if (gs_object_symbol(launcher, executor->modules[step->unit], image->names.items[step->kernel]))
        return fail(error, ERROR_MISSING, "a compiled launcher lacks its entry; remove the cache");
    if (!match_parameters(executor->plan, step, *launcher, error))
        return false;
    executor_bind(executor, result, arena);
    return true;
}

/* On the host device its kernels run inside the call, so its own time cannot be told apart. */
static int enqueue_launcher(const gs_call *call, int step, void *stream) {
    Executor *executor = (Executor *)call;
    const Bench *bench = executor->bench;
    GS_TRY(bench->problem.poison ? shared_memory_poison(bench, stream) : 0);
    double start = gs_clock_ms();
    int status = gs_enqueue_launcher(call, step, stream);
    executor->host_ms += bench->driver.is_host ? 0 : gs_clock_ms() - start;
    return status;
}

const StepRunner step_launcher = {open_launcher, enqueue_launcher};
