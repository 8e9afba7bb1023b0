#include "device/problem.h"

#include "base/deadline.h"
#include "device/check.h"
#include "device/dataset.h"
#include "device/measure.h"
#include "device/outputs.h"
#include "device/spacing.h"

static int allocate_slot(Bench *bench, size_t position) {
    const Argument *argument = &bench->problem.arguments.items[position];
    Slot *slot = &bench->slots[position];
    if (argument_is(argument, GS_IN_MEMORY) && argument->kind != GS_SCRATCH)
        GS_TRY(bench_reserve(bench, position, argument));
    if (argument->kind == GS_INOUT || argument->kind == GS_CONSTANT)
        GS_TRY(bench->driver.allocate(&slot->fresh, argument_bytes(argument) + 1));
    return argument_is(argument, GS_CHECKED)
               ? bench->driver.allocate(&slot->want, argument_bytes(argument) + 1)
               : 0;
}

static bool allocate(Bench *bench, Error *error) {
    double needed = 0;
    size_t memory = 0;
    for (size_t i = 0; i < bench->problem.arguments.count; i++) {
        gs_kind kind = bench->problem.arguments.items[i].kind;
        needed += (double)argument_bytes(&bench->problem.arguments.items[i]) *
                  (gs_kind_is(kind, GS_DATA) + 2 * gs_kind_is(kind, GS_CHECKED));
    }
    bench->driver.device_memory(&memory, bench->device);
    int status = needed > (double)memory ? GS_CU_OUT_OF_MEMORY : 0;
    for (size_t i = 0; i < bench->problem.arguments.count && status == 0; i++)
        status = allocate_slot(bench, i);
    if (status == GS_CU_OUT_OF_MEMORY && needed <= (double)memory && !bench->problem.is_case &&
        !bench->driver.is_host)
        return fail(
            error, ERROR_MISSING,
            "too little of its %.1f GiB is free for the %.1f GiB that the buffers and their "
            "copies need; end the processes that hold it, or use another card",
            (double)memory / 0x1p30, needed / 0x1p30);
    if (status == GS_CU_OUT_OF_MEMORY)
        return fail(error, ERROR_INPUT,
                    "the buffers and the copies that check them need %.1f GiB, which is more than "
                    "is free of the "
                    "device's memory (%.1f GiB); use a smaller size",
                    needed / 0x1p30, (double)memory / 0x1p30);
    return bench_succeeded(bench, status, error);
}

static int upload_dataset(const Bench *bench, const Dataset *dataset) {
    for (size_t i = 0; i < bench->problem.arguments.count; i++) {
        size_t bytes = argument_bytes(&bench->problem.arguments.items[i]);
        const Slot *slot = &bench->slots[i];
        if (dataset->given[i] && bytes)
            GS_TRY(bench->driver.upload(slot->fresh ? slot->fresh : slot->data, dataset->given[i],
                                        bytes, NULL));
        if (dataset->want[i] && bytes)
            GS_TRY(bench->driver.upload(slot->want, dataset->want[i], bytes, NULL));
    }
    return 0;
}

static int upload(Bench *bench, const Dataset *dataset) {
    GS_TRY(upload_dataset(bench, dataset));
    return check_remember(bench);
}

/* Moves each output between the kernel's buffer and the dataset. */
static int exchange_outputs(const Bench *bench, const Dataset *dataset, bool to_device) {
    for (size_t i = 0; i < bench->problem.arguments.count; i++) {
        size_t bytes = argument_bytes(&bench->problem.arguments.items[i]);
        gs_address live = bench->slots[i].data;
        if (dataset->want[i] && bytes)
            GS_TRY(to_device ? bench->driver.copy(live, bench->slots[i].want, bytes, NULL)
                             : bench->driver.download(dataset->want[i], live, bytes, NULL));
    }
    return bench->driver.stream_wait(NULL);
}

static bool run_reference(Bench *bench, const Dataset *dataset, Error *error) {
    SCOPED_ARENA(arena);
    Result result;
    if (!bench_succeeded(bench, upload(bench, dataset), error) ||
        !bench_succeeded(bench, exchange_outputs(bench, dataset, true), error) ||
        !measure_reference(bench, bench->problem.kernel, &result, &arena, error))
        return false;
    if (result.status != STATUS_OK)
        return fail(error, ERROR_CHECK,
                    "the %s, which all variants are compared with, failed (%s): %s",
                    bench->job->reference == REFERENCE_BASELINE ? "baseline"
                    : bench->job->reference == REFERENCE_C      ? "reference"
                                                                : "reference kernel",
                    status_name(result.status), result.message);
    dataset->header->reference_ms = result.time_ms;
    return bench_succeeded(bench, exchange_outputs(bench, dataset, false), error);
}

static bool compute(Bench *bench, Dataset *dataset, Error *error) {
    const Problem *problem = &bench->problem;
    bench->owner->pulse->ticket = RUNNING_C;
    deadline_set(problem_limit(problem, bench->owner->limits.reference));
    bool computed =
        dataset_map(dataset, bench->owner->datasets[problem->dataset], problem, error) &&
        dataset_compute(dataset, bench->job, problem, error);
    deadline_set(0);
    bench->owner->pulse->ticket = RUNNING_UNKNOWN;
    if (!computed || digest_equal(dataset->header->complete, problem->data))
        return computed;
    if (problem->kernel && !run_reference(bench, dataset, error))
        return false;
    for (size_t i = 0; i < problem->captured.count; i++)
        if (!dataset_check_captured(dataset, bench->job, problem, i, bench->slots[i].judge, error))
            return false;
    return dataset_check_written(dataset, problem->arguments, error);
}

static bool find_judges(Bench *bench, Error *error) {
    const Image *image = bench->problem.judges.items;
    EACH(argument, bench->problem.arguments) {
        void **judge = (void **)&bench->slots[POSITION(argument, bench->problem.arguments)].judge;
        if (argument->judge &&
            !(*judge = modules_c_function(bench->job, image++, "gs_judge", error)))
            return false;
    }
    return true;
}

static bool place(Bench *bench, Placement placement, Error *error) {
    bench_empty_slots(bench);
    bench->placement = placement;
    return allocate(bench, error) && find_judges(bench, error);
}

/* The variants may get their buffers in other places, and in other layouts, than the reference. */
static bool hand_over(Bench *bench, const Dataset *dataset, Error *error) {
    SCOPED_ARENA(arena);
    Problem *problem = &bench->problem;
    Dataset spread = spacing_spread(dataset, problem->spaced, &arena);
    bool moves = problem->spaced.count || bench->placement != problem->placement;
    problem->arguments = problem->spaced.count ? problem->spaced : problem->arguments;
    return (!moves || place(bench, problem->placement, error)) &&
           bench_succeeded(bench, upload(bench, &spread), error);
}

bool problem_load(Bench *bench, const Problem *given, Reply *reply, Arena *arena, Error *error) {
    SCOPED(dataset_unmap) Dataset dataset = {0};
    SCOPED(arena_free) Arena previous = bench->problem_arena;
    Problem *problem = &bench->problem;
    *problem = *given;
    bench->problem_arena = (Arena){0};
    schema_own(&as_problem, problem, &bench->problem_arena);
    Placement first = problem->kernel ? problem->reference_placement : problem->placement;
    if (!place(bench, first, error) || !compute(bench, &dataset, error) ||
        !hand_over(bench, &dataset, error))
        return false;
    bool is_new = !digest_equal(dataset.header->complete, problem->data);
    if (is_new && !outputs_accept_reference(bench, error))
        return false;
    dataset.header->complete = problem->data;
    reply->reference_ms = dataset.header->reference_ms;
    return !problem->is_case || outputs_describe(bench, &reply->facts, arena, error);
}

bool problem_adopt(Bench *bench, const Problem *problem, int file, Error *error) {
    SCOPED(dataset_unmap) Dataset dataset = {0};
    bench->problem = *problem;
    bench_empty_slots(bench);
    return allocate(bench, error) && dataset_map(&dataset, file, problem, error) &&
           (digest_equal(dataset.header->complete, problem->data) ||
            fail(error, ERROR_MISSING, "the inputs were not ready")) &&
           bench_succeeded(bench, upload_dataset(bench, &dataset), error) &&
           bench_succeeded(bench, bench->driver.stream_wait(NULL), error);
}
