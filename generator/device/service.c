/* The inside of a device worker: the only process that touches the driver. */
#include "device/device.h"

#include "device/gpu.h"
#include "device/measure.h"
#include "device/problem.h"

static bool reply(int channel, json_t *answer, const Error *error) {
    SCOPED_JSON *message =
        answer ? answer
               : json_pack("{so si}", "error", json_from_text(error->message), "kind", error->kind);
    return channel_send(channel, message) && answer;
}

static json_t *load(Bench *bench, const Device *device, json_t *problem, Error *error) {
    double reference_ms = 0;
    unsigned long long energy = 0;
    bool loaded =
        (bench->problem || bench_open(bench, json_object_get(problem, "helpers"), error)) &&
        (!bench->job->energy || nvml_energy(&bench->nvml, &energy) ||
         fail(error, ERROR_MISSING,
              "this device has no energy counter (NVML); use the objective \"time\" here")) &&
        problem_load(bench, problem, device->datasets[json_flag_at(problem, "is_check")],
                     &reference_ms, error);
    return loaded ? json_pack("{sf}", "reference_ms", reference_ms) : NULL;
}

void device_service(int channel, const void *context) {
    static Bench bench;
    const Device *device = context;
    Error error = {0};
    bench.job = device->job;
    bool opened = gpu_open_driver(&bench.driver, device->kind, &error);
    /* The greeting goes first, so that compiling starts while the context is being made. */
    if (!reply(channel, opened ? gpu_describe(&bench.driver, device->ordinal, &error) : NULL,
               &error) ||
        !device->job)
        return;
    bench.driver.device_get(&bench.device, device->ordinal);
    bool usable = bench_succeeded(&bench, gs_use_device(&bench.driver, bench.device), &error);
    nvml_open(&bench.nvml, &bench.driver, bench.device);
    for (bool alive = true; alive;) {
        SCOPED_JSON *request = channel_receive(channel);
        json_t *answer = NULL;
        if (request && usable)
            answer = json_object_get(request, "key") ? load(&bench, device, request, &error)
                                                     : measure_variant(&bench, request, &error);
        alive = request && reply(channel, answer, &error);
    }
}
