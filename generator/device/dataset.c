#include "device/dataset.h"

#include "base/process.h"
#include "runtime/array_file.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, CHUNK = 1 << 22, MAX_THREADS = 8 };

static size_t lay_out(Dataset *dataset, const Plan *plan) {
    size_t size = PAGE;
    for (size_t i = 0; i < plan->argument_count; i++) {
        Role role = plan->arguments[i].role;
        void **places[] = {role_is_data(role) && role != ROLE_OUTPUT ? &dataset->given[i] : NULL,
                           role_is_checked(role) ? &dataset->want[i] : NULL};
        for (size_t k = 0; k < COUNT_OF(places); k++) {
            if (places[k] && dataset->header)
                *places[k] = (char *)dataset->header + size;
            size += places[k] ? (plan->arguments[i].bytes / PAGE + 1) * PAGE : 0;
        }
    }
    return size;
}

bool dataset_map(Dataset *dataset, int file, const Plan *plan, Error *error) {
    *dataset = (Dataset){0};
    size_t size = lay_out(dataset, plan);
    if (size / PAGE > (size_t)sysconf(_SC_PHYS_PAGES))
        return fail(
            error, ERROR_INPUT,
            "the buffers need %.1f GiB, more than this machine's memory; use a smaller size",
            (double)size / 0x1p30);
    void *start = ftruncate(file, (off_t)size) == 0
                      ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                      : MAP_FAILED;
    if (start == MAP_FAILED)
        return fail(error, ERROR_INPUT,
                    "cannot hold the buffers (%zu bytes) in memory: %s; check ulimit, or use a "
                    "smaller size",
                    size, strerror(errno));
    dataset->header = start;
    dataset->size = lay_out(dataset, plan);
    return true;
}

void dataset_unmap(Dataset *dataset) {
    if (dataset->header)
        munmap(dataset->header, dataset->size);
}

typedef struct {
    pthread_t thread;
    gs_fill fill;
    gs_type type;
    char *data;
    size_t count;
} Share;

static void *fill_share(void *context) {
    const Share *share = context;
    gs_apply_fill(&share->fill, share->type, share->data, share->count);
    return NULL;
}

/* The generator is addressed by position, so each thread can start in the middle of a buffer. */
static void fill_in_parallel(const gs_fill *fill, const Argument *argument, void *data) {
    Share shares[MAX_THREADS];
    size_t count =
        fill->kind == GS_FILL_IOTA ? 1 : LESSER(argument->count / CHUNK + 1, MAX_THREADS);
    size_t started = 0;
    for (size_t i = 0; i < count; i++) {
        size_t first = argument->count / count * i;
        Share *share = &shares[started];
        *share =
            (Share){.fill = *fill,
                    .type = argument->type,
                    .data = (char *)data + first * gs_size_of(argument->type),
                    .count = i + 1 < count ? argument->count / count : argument->count - first};
        share->fill.seed += first * GS_RANDOM_STRIDE;
        if (i + 1 < count && pthread_create(&share->thread, NULL, fill_share, share) == 0)
            started++;
        else
            fill_share(share);
    }
    while (started)
        pthread_join(shares[--started].thread, NULL);
}

static bool apply_fill(const Job *job, const json_t *description, const Argument *argument,
                       void *data, Error *error) {
    SCOPED_ARENA(arena);
    gs_fill fill = fill_from_json(description);
    if (fill.kind != GS_FILL_DATA) {
        fill_in_parallel(&fill, argument, data);
        return true;
    }
    gs_array_file array = {job_data_path(job, &arena, description), argument->type, argument->count,
                           ""};
    return gs_array_read(&array, data) ||
           fail(error, ERROR_INPUT, "the data of '%s': %s", argument->name, array.problem);
}

static bool call_c(const Dataset *dataset, const Job *job, const json_t *binary, const char *entry,
                   const Plan *plan, bool is_reference, Error *error) {
    SCOPED_ARENA(arena);
    void *values[GS_MAX_ARGUMENTS];
    for (size_t i = 0; i < plan->argument_count; i++) {
        const Argument *argument = &plan->arguments[i];
        bool wanted =
            argument->role == ROLE_OUTPUT || (argument->role == ROLE_INOUT && is_reference);
        values[i] = wanted ? dataset->want[i] : dataset->given[i];
        if (role_is_value(argument->role))
            values[i] = arena_copy(&arena, argument->value, argument->bytes);
        if (role_is_value(argument->role) &&
            (argument->type == GS_F16 || argument->type == GS_BF16))
            values[i] =
                arena_copy(&arena, &(float){(float)gs_value(argument->type, argument->fill.low)},
                           sizeof(float));
    }
    void *library = dlopen(job_cache_path(job, &arena, json_text_at(binary, "hash")), RTLD_NOW);
    void (*function)(void **values) = NULL;
    if (!library || !(*(void **)&function = dlsym(library, entry)))
        return fail(error, ERROR_INPUT, "cannot load the compiled C function: %s", dlerror());
    function(values);
    dlclose(library);
    return true;
}

bool dataset_compute(Dataset *dataset, const Job *job, const json_t *problem, const Plan *plan,
                     Error *error) {
    const json_t *init = json_object_get(problem, "init");
    const json_t *call = json_object_get(problem, "call");
    const json_t *files = json_object_get(problem, "files");
    const gs_fill poison = {GS_FILL_NUMBER, .low = GS_REFERENCE_POISON * 0x0101010101010101ULL};
    *dataset->header = (DatasetHeader){0};
    for (size_t i = 0; i < plan->argument_count; i++)
        if (dataset->given[i] && !apply_fill(job, plan->arguments[i].source, &plan->arguments[i],
                                             dataset->given[i], error))
            return false;
    if (init && !call_c(dataset, job, init, "gs_init", plan, false, error))
        return false;
    for (size_t i = 0; i < plan->argument_count; i++) {
        const Argument *argument = &plan->arguments[i];
        if (argument->role == ROLE_OUTPUT)
            fill_in_parallel(&poison, argument, dataset->want[i]);
        if (dataset->want[i] && dataset->given[i])
            memcpy(dataset->want[i], dataset->given[i], argument->bytes);
        if (files && dataset->want[i] &&
            !apply_fill(job, json_array_get(files, i), argument, dataset->want[i], error))
            return false;
    }
    double start = process_clock();
    if (call && !call_c(dataset, job, call, "gs_reference", plan, true, error))
        return false;
    dataset->header->reference_ms = call ? 1e3 * (process_clock() - start) : 0;
    return true;
}

bool dataset_check_written(const Dataset *dataset, const Plan *plan, Error *error) {
    for (size_t i = 0; i < plan->argument_count; i++) {
        const Argument *argument = &plan->arguments[i];
        const unsigned char *want = dataset->want[i];
        if (argument->role == ROLE_OUTPUT && argument->bytes >= 4 &&
            want[0] == GS_REFERENCE_POISON && memcmp(want, want + 1, argument->bytes - 1) == 0)
            return fail(
                error, ERROR_CHECK,
                "the reference never wrote the output '%s'; check its arguments and their order",
                argument->name);
    }
    return true;
}
