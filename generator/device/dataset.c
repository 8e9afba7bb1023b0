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

static size_t lay_out(Dataset *dataset, Arguments arguments) {
    size_t size = PAGE;
    for (size_t i = 0; i < arguments.count; i++) {
        const Argument *argument = &arguments.items[i];
        void **places[] = {argument_is(argument, GS_DATA) ? &dataset->given[i] : NULL,
                           argument_is(argument, GS_CHECKED) ? &dataset->want[i] : NULL};
        for (size_t k = 0; k < COUNT_OF(places); k++) {
            if (places[k] && dataset->header)
                *places[k] = (char *)dataset->header + size;
            size += places[k] ? (argument_bytes(argument) / PAGE + 1) * PAGE : 0;
        }
    }
    return size;
}

bool dataset_map(Dataset *dataset, int file, Arguments arguments, Error *error) {
    *dataset = (Dataset){0};
    size_t size = lay_out(dataset, arguments);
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
    dataset->size = lay_out(dataset, arguments);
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
    size_t total = (size_t)argument->count.number;
    size_t count = fill->kind == GS_FILL_IOTA ? 1 : LESSER(total / CHUNK + 1, MAX_THREADS);
    size_t started = 0;
    for (size_t i = 0; i < count; i++) {
        size_t first = total / count * i;
        Share *share = &shares[started];
        *share = (Share){.fill = *fill,
                         .type = argument->type,
                         .data = (char *)data + first * gs_size_of(argument->type),
                         .count = i + 1 < count ? total / count : total - first};
        share->fill.seed += first * GS_RANDOM_STRIDE;
        if (i + 1 < count && pthread_create(&share->thread, NULL, fill_share, share) == 0)
            started++;
        else
            fill_share(share);
    }
    while (started)
        pthread_join(shares[--started].thread, NULL);
}

static bool apply_fill(const Job *job, const Fill *description, const Argument *argument,
                       void *data, Error *error) {
    SCOPED_ARENA(arena);
    gs_fill fill = fill_rule(description);
    if (fill.kind != GS_FILL_DATA) {
        fill_in_parallel(&fill, argument, data);
        return true;
    }
    gs_array_file array = {job_data_path(job, &arena, description), argument->type,
                           (size_t)argument->count.number, ""};
    return gs_array_read(&array, data) ||
           fail(error, ERROR_INPUT, "the data of '%s': %s", argument->name, array.problem);
}

static bool call_c(const Dataset *dataset, const Job *job, const Image *image, const char *entry,
                   Arguments arguments, bool is_reference, Error *error) {
    SCOPED_ARENA(arena);
    void *values[GS_MAX_ARGUMENTS];
    for (size_t i = 0; i < arguments.count; i++) {
        const Argument *argument = &arguments.items[i];
        bool wanted = argument->kind == GS_OUTPUT || (argument->kind == GS_INOUT && is_reference);
        values[i] = wanted ? dataset->want[i] : dataset->given[i];
        if (argument_is(argument, GS_BY_VALUE))
            values[i] = argument_value(argument, &arena);
        if (argument_is(argument, GS_BY_VALUE) && !element_types[argument->type].c_type)
            values[i] = arena_copy(
                &arena, &(float){(float)gs_value(argument->type, fill_rule(&argument->fill).low)},
                sizeof(float));
    }
    void *library = dlopen(job_cache_path(job, &arena, image->hash), RTLD_NOW);
    void (*function)(void **values) = NULL;
    if (!library || !(*(void **)&function = dlsym(library, entry)))
        return fail(error, ERROR_INPUT, "cannot load the compiled C function: %s", dlerror());
    function(values);
    dlclose(library);
    return true;
}

bool dataset_compute(Dataset *dataset, const Job *job, const Problem *problem, Error *error) {
    Arguments arguments = problem->arguments;
    const gs_fill poison = {GS_FILL_NUMBER, .low = GS_REFERENCE_POISON * 0x0101010101010101ULL};
    *dataset->header = (DatasetHeader){0};
    for (size_t i = 0; i < arguments.count; i++)
        if (dataset->given[i] && !apply_fill(job, &arguments.items[i].fill, &arguments.items[i],
                                             dataset->given[i], error))
            return false;
    if (problem->init && !call_c(dataset, job, problem->init, "gs_init", arguments, false, error))
        return false;
    for (size_t i = 0; i < arguments.count; i++) {
        const Argument *argument = &arguments.items[i];
        if (argument->kind == GS_OUTPUT)
            fill_in_parallel(&poison, argument, dataset->want[i]);
        if (dataset->want[i] && dataset->given[i])
            memcpy(dataset->want[i], dataset->given[i], argument_bytes(argument));
        if (problem->expected.count && dataset->want[i] &&
            !apply_fill(job, &problem->expected.items[i], argument, dataset->want[i], error))
            return false;
    }
    double start = process_clock();
    if (problem->call &&
        !call_c(dataset, job, problem->call, "gs_reference", arguments, true, error))
        return false;
    dataset->header->reference_ms = problem->call ? 1e3 * (process_clock() - start) : 0;
    return true;
}

bool dataset_check_written(const Dataset *dataset, Arguments arguments, Error *error) {
    for (size_t i = 0; i < arguments.count; i++) {
        const Argument *argument = &arguments.items[i];
        const unsigned char *want = dataset->want[i];
        if (argument->kind == GS_OUTPUT && argument_bytes(argument) >= 4 &&
            want[0] == GS_REFERENCE_POISON &&
            memcmp(want, want + 1, argument_bytes(argument) - 1) == 0)
            return fail(
                error, ERROR_CHECK,
                "the reference never wrote the output '%s'; check its arguments and their order",
                argument->name);
    }
    return true;
}
