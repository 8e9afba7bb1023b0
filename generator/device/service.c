/* The inside of a device worker: the only process that touches the driver. */
#include "device/gpu.h"
#include "device/measure.h"
#include "device/problem.h"

static bool send(int channel, bool done, Reply *reply, const Error *error) {
    Complaint complaint = {error->kind, error->message};
    return channel_send(channel,
                        TYPED(as_reply, done ? reply : &(Reply){.complaint = &complaint})) &&
           done;
}

static bool load(Bench *bench, const Problem *problem, Reply *reply, Error *error) {
    unsigned long long energy = 0;
    return (bench->checksum || bench_open(bench, problem, error)) &&
           (!bench->job->energy || nvml_energy(&bench->nvml, &energy) ||
            fail(error, ERROR_MISSING,
                 "this device has no energy counter (NVML); use the objective \"time\" here")) &&
           problem_load(bench, problem, &reply->reference_ms, error);
}

/* After an overrun the data must be loaded again. On the host device the heap may be hurt too. */
static bool carry_out(Bench *bench, const Order *order, Reply *reply, Arena *arena, Error *error) {
    *bench->owner->running = reply->ticket = order->ticket;
    bool measured = measure_variant(bench, order, reply, arena, error);
    bool overran = reply->result.status == STATUS_OVERRUN;
    *bench->owner->running = RUNNING_UNKNOWN;
    reply->fatal = reply->result.status == STATUS_CRASH || (overran && bench->driver.is_host);
    return measured &&
           (!overran || reply->fatal || problem_load(bench, &bench->problem, &(double){0}, error));
}

void device_service(int channel, const void *context) {
    static Bench bench;
    static Arena lasting;
    const Device *device = bench.owner = context;
    Hardware hardware;
    Error error = {0};
    bench.job = device->job;
    /* The greeting goes first, so that compiling starts while the context is being made. */
    bool usable = gpu_open_driver(&bench.driver, device->kind, &error) &&
                  gpu_describe(&bench.driver, device->ordinal, &hardware, &lasting, &error);
    if (!send(channel, usable, &(Reply){&hardware}, &error) || !device->job)
        return;
    bench.driver.device_get(&bench.device, device->ordinal);
    usable = bench_succeeded(&bench, gs_use_device(&bench.driver, bench.device), &error);
    nvml_open(&bench.nvml, &bench.driver, bench.device);
    for (bool alive = true; alive;) {
        SCOPED_ARENA(arena);
        Request request = {0};
        Reply reply = {0};
        if (!channel_receive(channel, &as_request, &request, &arena))
            return;
        bool done =
            usable && (request.problem ? load(&bench, request.problem, &reply, &error)
                                       : carry_out(&bench, request.order, &reply, &arena, &error));
        alive = send(channel, done, &reply, &error);
    }
}
