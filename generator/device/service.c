/* The inside of a device worker: the only process that touches the driver. */
#include "base/deadline.h"
#include "device/gpu.h"
#include "device/measure.h"
#include "device/problem.h"
#include "device/python.h"

#include <stdlib.h>

static bool send(int channel, bool done, Reply *reply, const Error *error) {
    RemoteError complaint = {error->kind, error->message};
    return channel_send(channel,
                        TYPED(as_reply, done ? reply : &(Reply){.complaint = &complaint})) &&
           done;
}

static bool load(Bench *bench, const Problem *problem, Reply *reply, Arena *arena, Error *error) {
    unsigned long long energy = 0;
    return bench_open(bench, problem, error) &&
           (!bench->job->energy || nvml_energy(&bench->nvml, &energy) ||
            fail(error, ERROR_MISSING,
                 "this device has no energy counter (NVML); use the objective \"time\" here")) &&
           problem_load(bench, problem, reply, arena, error);
}

/* After an overrun the data must be loaded again. */
static bool carry_out(Bench *bench, LaunchBatch batch, Reply *reply, Arena *arena, Error *error) {
    bool overran = false;
    if (!bench->problem.is_case)
        python_stop(); /* it may be holding the GPU */
    if (!measure_batch(bench, batch, reply, arena, error))
        return false;
    EACH(outcome, reply->results)
        overran |= outcome->result.status == STATUS_OVERRUN;
    return !overran || reply->fatal ||
           problem_load(bench, &bench->problem, &(Reply){0}, arena, error);
}

/* A launch that waited for its kernel would wait for the gate too. One queue is all that is used,
 * and each of the usual eight takes time to make. */
static void set_environment(void) {
    unsetenv("CUDA_LAUNCH_BLOCKING");
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", false);
}

static int enter_context(Bench *bench) {
    enum { SLEEP_WHILE_WAITING = 4 }; /* so that a compiler can have the core */
    const gs_driver *driver = &bench->driver;
    GS_TRY(driver->is_host ? 0 : driver->context_flags(bench->device, SLEEP_WHILE_WAITING));
    return gs_use_device(driver, bench->device);
}

void device_service(int channel, const void *context) {
    static Bench bench;
    static Arena lasting;
    const Device *device = bench.owner = context;
    Hardware hardware;
    Error error = {0};
    bench.job = device->job;
    set_environment();
    /* The greeting goes first, so that compiling starts while the context is being made. */
    bool usable =
        gpu_open_driver(&bench.driver, device->kind, &error) &&
        gpu_find(&bench.driver, device->ordinal, device->hardware.uuid, &bench.device, &error) &&
        gpu_describe(&bench.driver, bench.device, &hardware, &lasting, &error);
    if (!send(channel, usable, &(Reply){&hardware}, &error) || !device->job)
        return;
    usable = bench_succeeded(&bench, enter_context(&bench), &error);
    deadline_follow(&device->pulse->ticket);
    nvml_open(&bench.nvml, &bench.driver, bench.device);
    for (bool alive = true; alive;) {
        SCOPED_ARENA(arena);
        Request request = {0};
        Reply reply = {0};
        if (!channel_receive(channel, &as_request, &request, &arena))
            return;
        bool done =
            usable && (request.problem ? load(&bench, request.problem, &reply, &arena, &error)
                                       : carry_out(&bench, request.batch, &reply, &arena, &error));
        alive = send(channel, done, &reply, &error);
    }
}
