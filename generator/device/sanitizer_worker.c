/* The inside of a worker under compute-sanitizer. It only launches: nothing is compared here. */
#include "device/sanitizer.h"

#include "base/deadline.h"
#include "base/file.h"
#include "device/executor.h"
#include "device/gpu.h"
#include "device/problem.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* A sanitizer that refuses the device fails the first allocation. */
static int enter_context(Bench *bench) {
    GS_TRY(gs_use_device(&bench->driver, bench->device));
    return bench->driver.allocate(&bench->totals, 1);
}

static bool adopt(Bench *bench, const SanitizerLaunch *launch, Error *error) {
    if (digest_equal(bench->problem.key, launch->problem.key))
        return true;
    int file = open(launch->dataset, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return file_cannot("open", launch->dataset, error);
    bool adopted = problem_adopt(bench, &launch->problem, file, error);
    close(file);
    return adopted;
}

static int launch_once(Executor *executor) {
    GS_TRY(executor_begin(executor));
    GS_TRY(executor_reset(executor));
    int status = executor_run(executor, NULL);
    GS_TRY(status == GS_ERROR_SIZE ? 0 : status); /* a launcher may decline */
    return executor->bench->driver.stream_wait(NULL);
}

static bool run(Bench *bench, const SanitizerLaunch *launch, Result *result, Arena *arena,
                Error *error) {
    static Executor executor;
    return adopt(bench, launch, error) &&
           executor_reserve(bench, &launch->launch.runnable.plan, result, arena, error) &&
           executor_open(&executor, bench, &launch->launch, result, arena, error) &&
           (result->status != STATUS_OK || bench_succeeded(bench, launch_once(&executor), error));
}

static bool answer(bool done, Result *result, const Error *error, Arena *arena) {
    if (!done)
        result_set_failure(result, arena, STATUS_CRASH, "%s", error->message);
    return channel_send(STDIN_FILENO, TYPED(as_result, result)) && done;
}

/* Should the sanitizer be killed, a call to the driver would wait for it for ever. */
static void *end_with_channel(void *unused) {
    while (poll(&(struct pollfd){STDIN_FILENO}, 1, -1) < 1)
        continue;
    kill(getpid(), SIGKILL);
    return unused;
}

int sanitizer_serve(void) {
    static Bench bench;
    static Job job;
    static Arena arena;
    SanitizerSetup setup = {0};
    Error error = {0};
    if (!channel_receive(STDIN_FILENO, &as_sanitizer_setup, &setup, &arena))
        return ERROR_INPUT;
    pthread_create(&(pthread_t){0}, NULL, end_with_channel, NULL);
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", false);
    job.cache = setup.cache;
    bench.job = &job;
    bench.modules = (Modules){&bench.driver, &job};
    bool done = gpu_open_driver(&bench.driver, setup.kind, &error) &&
                gpu_find(&bench.driver, 0, setup.uuid, &bench.device, &error) &&
                bench_succeeded(&bench, enter_context(&bench), &error);
    for (Result result = {0}; answer(done, &result, &error, &arena);) {
        SanitizerLaunch launch = {0};
        if (!channel_receive(STDIN_FILENO, &as_sanitizer_launch, &launch, &arena))
            return 0;
        result = (Result){0};
        deadline_set(setup.timeout_s);
        done = run(&bench, &launch, &result, &arena, &error);
        deadline_set(0);
    }
    return ERROR_CHECK;
}
