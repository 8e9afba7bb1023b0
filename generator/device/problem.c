#include "device/problem.h"

#include "device/check.h"
#include "device/dataset.h"
#include "device/measure.h"

static void release(Bench *bench) {
    for (Slot *slot = bench->slots; slot < bench->slots + GS_MAX_ARGUMENTS; slot++) {
        guarded_release(bench, &slot->live);
        if (slot->fresh)
            bench->driver.release(slot->fresh);
        if (slot->want)
            bench->driver.release(slot->want);
        *slot = (Slot){0};
    }
    bench->watched.count = 0;
}

static int allocate_slot(Bench *bench, size_t position) {
    const Argument *argument = &bench->plan.arguments[position];
    Slot *slot = &bench->slots[position];
    if (role_is_data(argument->role) && argument->role != ROLE_CONSTANT)
        GS_TRY(guarded_allocate(bench, &slot->live, argument, position));
    if (argument->role == ROLE_INOUT || argument->role == ROLE_CONSTANT)
        GS_TRY(bench->driver.allocate(&slot->fresh, argument->bytes + 1));
    return role_is_checked(argument->role)
               ? bench->driver.allocate(&slot->want, argument->bytes + 1)
               : 0;
}

static bool allocate(Bench *bench, Error *error) {
    double needed = 0;
    size_t memory = 0;
    for (size_t i = 0; i < bench->plan.argument_count; i++) {
        Role role = bench->plan.arguments[i].role;
        needed += (double)bench->plan.arguments[i].bytes *
                  (role_is_data(role) + role_is_checked(role) + (role == ROLE_INOUT));
    }
    bench->driver.device_memory(&memory, bench->device);
    int status = needed > (double)memory ? GS_CU_OUT_OF_MEMORY : 0;
    for (size_t i = 0; i < bench->plan.argument_count && status == 0; i++)
        status = allocate_slot(bench, i);
    if (status == GS_CU_OUT_OF_MEMORY)
        return fail(error, ERROR_INPUT,
                    "the buffers and the copies that check them need %.1f GiB, which is more than "
                    "is free of the "
                    "device's memory (%.1f GiB); use a smaller size",
                    needed / 0x1p30, (double)memory / 0x1p30);
    return bench_succeeded(bench, status, error);
}

static int upload(Bench *bench, const Dataset *dataset) {
    static const char wild[] = "far outside its buffers, into the tuner's copy of";
    bench->watched.count = 0;
    for (size_t i = 0; i < bench->plan.argument_count; i++) {
        size_t bytes = bench->plan.arguments[i].bytes;
        const Slot *slot = &bench->slots[i];
        gs_address given = slot->fresh ? slot->fresh : slot->live.data;
        if (slot->live.block)
            check_watch_guards(bench, i, &slot->live);
        if (dataset->given[i] && bytes) {
            GS_TRY(bench->driver.upload(given, dataset->given[i], bytes, NULL));
            check_watch(bench, i, given, bytes, slot->fresh ? wild : "to the input");
        }
        if (dataset->want[i] && bytes) {
            GS_TRY(bench->driver.upload(slot->want, dataset->want[i], bytes, NULL));
            check_watch(bench, i, slot->want, bytes, wild);
        }
    }
    return check_remember(bench, 0);
}

/* Moves each output between the kernel's buffer and the dataset. */
static int exchange_outputs(const Bench *bench, const Dataset *dataset, bool to_device) {
    for (size_t i = 0; i < bench->plan.argument_count; i++) {
        size_t bytes = bench->plan.arguments[i].bytes;
        gs_address live = bench->slots[i].live.data;
        if (dataset->want[i] && bytes)
            GS_TRY(to_device ? bench->driver.copy(live, bench->slots[i].want, bytes, NULL)
                             : bench->driver.download(dataset->want[i], live, bytes, NULL));
    }
    return bench->driver.stream_wait(NULL);
}

static bool run_reference(Bench *bench, const Dataset *dataset, const json_t *variant,
                          Error *error) {
    SCOPED_ARENA(arena);
    Result result;
    if (!bench_succeeded(bench, upload(bench, dataset), error) ||
        !bench_succeeded(bench, exchange_outputs(bench, dataset, true), error) ||
        !measure_reference(bench, variant, json_number_at(bench->problem, "timeout"), &result,
                           &arena, error))
        return false;
    if (result.status != STATUS_OK)
        return fail(error, ERROR_CHECK,
                    "the %s, which all variants are compared with, failed (%s): %s",
                    text_equal(bench->job->reference, "baseline") ? "baseline" : "reference kernel",
                    status_name(result.status), result.message);
    return bench_succeeded(bench, exchange_outputs(bench, dataset, false), error);
}

bool problem_load(Bench *bench, json_t *problem, int file, double *reference_ms, Error *error) {
    SCOPED(dataset_unmap) Dataset dataset = {0};
    const json_t *variant = json_object_get(problem, "variant");
    Digest key = digest_parse(json_text_at(problem, "key"));
    release(bench);
    json_decref(bench->problem);
    bench->problem = json_incref(problem);
    plan_from_json(&bench->plan, json_object_get(problem, "plan"));
    if (!allocate(bench, error) || !dataset_map(&dataset, file, &bench->plan, error))
        return false;
    if (!digest_equal(dataset.header->complete, key) &&
        !(dataset_compute(&dataset, bench->job, problem, &bench->plan, error) &&
          (!variant || run_reference(bench, &dataset, variant, error)) &&
          dataset_check_written(&dataset, &bench->plan, error)))
        return false;
    dataset.header->complete = key;
    *reference_ms = dataset.header->reference_ms;
    return bench_succeeded(bench, upload(bench, &dataset), error) &&
           bench_succeeded(bench, gs_timer_warm_up(&bench->timer), error);
}
