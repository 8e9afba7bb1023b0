#include "device/bench.h"

#include "base/file.h"

bool bench_succeeded(const Bench *bench, int status, Error *error) {
    return status == 0 || fail(error, ERROR_MISSING, "the device failed: %s; check nvidia-smi",
                               gs_driver_error(&bench->driver, status));
}

bool bench_load_module(const Bench *bench, const Image *image, void **module, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(bytes);
    if (!file_read(job_cache_path(bench->job, &arena, image->hash), &bytes, error))
        return false;
    int status = bench->driver.module_load(module, bytes.data);
    return status == 0 ||
           fail(error, ERROR_MISSING,
                "the driver cannot load a compiled kernel: %s; it must be as new as the toolkit, "
                "and any `arch` must suit this GPU",
                gs_driver_error(&bench->driver, status));
}

static int find_checkers(Bench *bench, void *module, Strings names) {
    void **kernels[] = {&bench->checksum, &bench->spoil, &bench->compare};
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        GS_TRY(bench->driver.module_function(kernels[i], module, names.items[i]));
    GS_TRY(bench->driver.allocate(&bench->findings, sizeof(Evidence)));
    return bench->driver.allocate(&bench->regions, sizeof bench->watched.extent);
}

bool bench_open(Bench *bench, const Problem *problem, Error *error) {
    void *check = NULL;
    void *timer = NULL;
    return bench_load_module(bench, problem->checker, &check, error) &&
           (bench->driver.is_host || bench_load_module(bench, problem->timer, &timer, error)) &&
           bench_succeeded(bench, find_checkers(bench, check, problem->checker->names), error) &&
           bench_succeeded(bench,
                           gs_timer_open(&bench->timer, &bench->driver, timer, bench->job->flush),
                           error);
}

/* Each buffer's guards hold another byte, so that copying one guard to another still shows. A
 * buffer that claims to need less than the usual alignment is given no more than it claims. */
int guarded_allocate(const Bench *bench, Guarded *guarded, const Argument *argument,
                     size_t position) {
    size_t skew = argument->align < 16 ? (size_t)argument->align : 0;
    size_t total = argument_bytes(argument) + skew + 2 * (size_t)GUARD_BYTES;
    GS_TRY(bench->driver.allocate(&guarded->block, total));
    guarded->data = guarded->block + GUARD_BYTES + skew;
    guarded->bytes = argument_bytes(argument);
    unsigned char pattern = (unsigned char)(0x31 + position % 14);
    GS_TRY(bench->driver.set8(guarded->block, pattern, GUARD_BYTES + skew, NULL));
    return bench->driver.set8(guarded->data + argument_bytes(argument), pattern, GUARD_BYTES, NULL);
}

void guarded_release(const Bench *bench, Guarded *guarded) {
    if (guarded->block)
        bench->driver.release(guarded->block);
    *guarded = (Guarded){0};
}
