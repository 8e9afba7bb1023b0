#include "tune/tuner.h"

#include "base/file.h"
#include "compile/source/comments.h"
#include "device/python.h"

bool tuner_open(Tuner *tuner, const Job *job, Pool *pool, const TunerOptions *options,
                Error *error) {
    double start = process_clock();
    CompilerKind kind = text_equal(options->devices.kind, "host") ? COMPILER_HOST : job->compiler;
    Error no_compiler;
    *tuner = (Tuner){job, pool, *options, .hardware = &tuner->scheduler.devices[0].hardware};
    python_follow_files();
    if (!scheduler_open(&tuner->scheduler, &options->devices,
                        (Device){job, .limits = options->limits, device_service}, error))
        return false;
    /* The compiler loads while the driver does. A missing GPU is the more useful complaint. */
    tuner->compiler = toolchain_version(pool->toolchain, kind, &no_compiler);
    if (tuner->compiler)
        toolchain_warm_up(kind);
    if (!scheduler_greet(&tuner->scheduler, error))
        return false;
    if (!tuner->compiler)
        return fail(error, no_compiler.kind, "%s", no_compiler.message);
    tuner->store = store_open(options->store, error);
    tuner->profile.starting = process_clock() - start;
    return tuner->store != NULL;
}

void tuner_close(Tuner *tuner) {
    scheduler_close(&tuner->scheduler);
    arena_free(&tuner->arena);
    store_close(tuner->store);
    tuner->store = NULL;
}

static void note_python_files(Tuner *tuner) {
    SCOPED_ARENA(arena);
    Strings paths = python_files(&arena);
    EACH(path, paths)
        if (!pairs_get(tuner->python_files, *path))
            pairs_set(&tuner->python_files, &tuner->arena, *path,
                      digest_of_code(path_join(&arena, tuner->job->folder, *path)).hex);
}

bool tuner_step(Tuner *tuner, double seconds, Error *error) {
    SCOPED_ARENA(arena);
    if (!pool_pump(tuner->pool, error) ||
        !scheduler_step(&tuner->scheduler, pool_workers(tuner->pool, &arena), seconds, error))
        return false;
    note_python_files(tuner);
    return pool_pump(tuner->pool, error) && process_check(error);
}

/* The device loads the problem meanwhile. */
static bool submit_when_built(Tuner *tuner, Task *task, Error *error) {
    while (task->variant && !variant_is_built(task->variant)) {
        if (!tuner->scheduler.queue)
            device_ready(tuner_lead_device(tuner), task->problem);
        if (!tuner_step(tuner, 1, error))
            return false;
    }
    const Binary *failure = task->variant ? variant_failure(task->variant) : NULL;
    task->on_lead = true;
    if (failure)
        task->result = (Result){STATUS_COMPILE_ERROR, failure->log,
                                .transient = failure->blame == BLAME_MACHINE};
    else
        scheduler_submit(&tuner->scheduler, task);
    return true;
}

/* A check size whose scratch does not fit is merely too large for this device. */
static bool require_verdict(const Task *task, Error *error) {
    const Result *result = &task->result;
    return !result->transient ||
           (task->sampling.check_only && result->status == STATUS_LAUNCH_ERROR) ||
           fail(error, ERROR_MISSING, "a variant could not be run, through no fault of its own: %s",
                result->message);
}

bool tuner_run(Tuner *tuner, Task *tasks, size_t count, Error *error) {
    bool running = true;
    for (Task *task = tasks; running && task < tasks + count; task++)
        running = !task->variant || variant_state(task->variant) != BUILD_IDLE ||
                  variant_request_first(task->variant, tuner->pool, error);
    for (Task *task = tasks; running && task < tasks + count; task++)
        running = submit_when_built(tuner, task, error);
    while (running && tuner->scheduler.queue)
        running = tuner_step(tuner, 1, error);
    scheduler_clear(&tuner->scheduler);
    for (Task *task = tasks; running && task < tasks + count; task++)
        running = require_verdict(task, error);
    return running;
}
