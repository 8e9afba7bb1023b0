#include "device/dataset.h"

#include "base/parallel.h"
#include "base/process.h"
#include "device/modules.h"
#include "device/pattern.h"
#include "device/python.h"
#include "device/spacing.h"
#include "runtime/array_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, FENCE_BYTES = 256 << 10 };

/* Gives the offset at which the next buffer may start. Nothing is placed until there is a header.
 */
static size_t place(Dataset *dataset, size_t offset, size_t bytes, Placement placement,
                    void **data) {
    size_t fence = placement ? FENCE_BYTES : 0;
    size_t pages = (bytes / PAGE + 1) * PAGE;
    char *start = dataset->header ? (char *)dataset->header + offset + fence : NULL;
    if (start)
        *data = placement == PLACED_AT_END ? start + pages - bytes : start;
    if (start && fence) {
        mprotect(start - fence, fence, PROT_NONE);
        mprotect(start + pages, fence, PROT_NONE);
    }
    return offset + fence + pages + fence;
}

static size_t lay_out(Dataset *dataset, Arguments arguments, Placement placement) {
    size_t size = PAGE;
    EACH(argument, arguments) {
        size_t i = POSITION(argument, arguments);
        if (argument_is(argument, GS_DATA))
            size = place(dataset, size, argument_bytes(argument), placement, &dataset->given[i]);
        if (argument_is(argument, GS_CHECKED))
            size = place(dataset, size, argument_bytes(argument), placement, &dataset->want[i]);
    }
    return size;
}

size_t dataset_bytes(Arguments arguments) {
    return lay_out(&(Dataset){0}, arguments, PLACED_BETWEEN_GUARDS);
}

/* Touching the pages of a file that has them already is slower than asking for all at once. */
static void *map(int file, size_t size) {
    struct flock whole = {F_WRLCK};
    while (fcntl(file, F_SETLKW, &whole) != 0)
        if (errno != EINTR)
            return MAP_FAILED;
    int flags = MAP_SHARED | (lseek(file, 0, SEEK_END) == (off_t)size ? MAP_POPULATE : 0);
    return ftruncate(file, (off_t)size) == 0
               ? mmap(NULL, size, PROT_READ | PROT_WRITE, flags, file, 0)
               : MAP_FAILED;
}

bool dataset_map(Dataset *dataset, int file, const Problem *problem, Error *error) {
    *dataset = (Dataset){file};
    size_t size = lay_out(dataset, problem->arguments, problem->reference_placement);
    if (size / PAGE > (size_t)sysconf(_SC_PHYS_PAGES))
        return fail(
            error, ERROR_INPUT,
            "the buffers need %.1f GiB, more than this machine's memory; use a smaller size",
            (double)size / 0x1p30);
    void *start = map(file, size);
    if (start == MAP_FAILED)
        return fail(error, ERROR_INPUT,
                    "cannot hold the buffers (%zu bytes) in memory: %s; check ulimit, or use a "
                    "smaller size",
                    size, strerror(errno));
    dataset->header = start;
    dataset->size = lay_out(dataset, problem->arguments, problem->reference_placement);
    return true;
}

void dataset_unmap(Dataset *dataset) {
    if (!dataset->header)
        return;
    fcntl(dataset->file, F_SETLK, &(struct flock){F_UNLCK});
    munmap(dataset->header, dataset->size);
}

typedef struct {
    const gs_fill *fill;
    gs_type type;
    char *data;
} Filling;

/* The generator is addressed by position, so each thread can start in the middle of a buffer. */
static void fill_range(void *context, size_t first, size_t end) {
    const Filling *self = context;
    gs_fill fill = *self->fill;
    fill.seed += first * gs_parts_in(self->type) * GS_RANDOM_STRIDE;
    gs_apply_fill(&fill, self->type, self->data + first * gs_size_of(self->type), end - first);
}

static void fill_in_parallel(const gs_fill *fill, const Argument *argument, void *data) {
    size_t count = (size_t)argument->count.number;
    if (fill->kind == GS_FILL_IOTA)
        gs_apply_fill(fill, argument->type, data, count);
    else
        parallel_ranges(count, fill_range, &(Filling){fill, argument->type, data});
}

static bool apply_fill(const Job *job, const Fill *description, const Argument *argument,
                       void *data, Error *error) {
    SCOPED_ARENA(arena);
    gs_fill fill = fill_rule(description);
    if (fill.kind != GS_FILL_DATA) {
        fill_in_parallel(&fill, argument, data);
        return true;
    }
    if (description->is_captured)
        return fail(error, ERROR_INPUT,
                    "there is no captured data for '%s' at this size; capture a run that has it, "
                    "or give the buffer another fill",
                    argument->name);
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
        values[i] = argument->absent ? NULL : wanted ? dataset->want[i] : dataset->given[i];
        if (argument_is(argument, GS_BY_VALUE))
            values[i] = argument_c_value(argument, &arena);
    }
    void (*function)(void **values) = NULL;
    if (!(*(void **)&function = modules_c_function(job, image, entry, error)))
        return false;
    function(values);
    return true;
}

/* Where only the total counts, a reference need write only that. It may add to a zeroed output. */
static void blank(const Argument *output, void *data) {
    gs_fill fill = {GS_FILL_NUMBER, .low = argument_is_elastic(output) || output->zeroed
                                               ? 0
                                               : GS_REFERENCE_POISON * 0x0101010101010101ULL};
    Argument parts = {.type = gs_part_of(output->type), .count = {(int64_t)argument_parts(output)}};
    fill_in_parallel(&fill, &parts, data);
}

static bool fill_inputs(const Dataset *dataset, const Job *job, const Problem *problem,
                        Error *error) {
    Arguments arguments = problem->arguments;
    EACH(argument, arguments) {
        size_t i = POSITION(argument, arguments);
        void *data = argument->absent ? NULL : dataset->given[i];
        Fill captured = {GS_FILL_DATA, .file = problem->captured.count
                                                   ? problem->captured.items[i].before
                                                   : NULL};
        if (data &&
            !apply_fill(job, captured.file ? &captured : &argument->fill, argument, data, error))
            return false;
        if (data)
            pattern_apply(problem->pattern, argument, data);
    }
    if (problem->init && !call_c(dataset, job, problem->init, "gs_init", arguments, false, error))
        return false;
    if (problem->python_init && !python_init(dataset, job, problem, error))
        return false;
    for (size_t i = 0; problem->nudge > 0 && i < arguments.count; i++)
        if (dataset->given[i])
            pattern_nudge(problem->pattern, problem->nudge, &arguments.items[i], dataset->given[i]);
    EACH(argument, problem->spaced)
        spacing_fold(argument, dataset->given[POSITION(argument, problem->spaced)]);
    return true;
}

bool dataset_compute(Dataset *dataset, const Job *job, const Problem *problem, Error *error) {
    Arguments arguments = problem->arguments;
    if (digest_equal(dataset->header->computed, problem->data))
        return true;
    *dataset->header = (DatasetHeader){0};
    if (!fill_inputs(dataset, job, problem, error))
        return false;
    for (size_t i = 0; i < arguments.count; i++) {
        const Argument *argument = &arguments.items[i];
        if (argument->kind == GS_OUTPUT)
            blank(argument, dataset->want[i]);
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
    dataset->header->reference_ms = 1e3 * (process_clock() - start);
    if (problem->python && !python_call(dataset, job, problem, error))
        return false;
    dataset->header->computed = problem->data;
    return true;
}

static bool is_as_captured(const Job *job, const Argument *argument, const void *computed,
                           const char *file, gs_judge *judge, Error *error) {
    SCOPED_ARENA(arena);
    size_t bytes = argument_bytes(argument);
    void *captured = arena_new(&arena, bytes + 1, 1);
    gs_verdict verdict = {argument->name, argument->type, argument->rule, judge,
                          (size_t)argument->count.number};
    if (!apply_fill(job, &(Fill){GS_FILL_DATA, .file = file}, argument, captured, error))
        return false;
    return memcmp(computed, captured, bytes) == 0 ||
           gs_verdict_compare(&verdict, arena_copy(&arena, computed, bytes), captured,
                              verdict.count) ||
           fail(error, ERROR_CHECK,
                "the %s does not give the output that the program had, which is in %s; if the "
                "kernel is meant to have changed, capture the program again: %s",
                job->reference == REFERENCE_BASELINE ? "baseline" : "reference", file,
                verdict.complaint);
}

bool dataset_check_captured(const Dataset *dataset, const Job *job, const Problem *problem,
                            size_t position, gs_judge *judge, Error *error) {
    const char *file = problem->captured.items[position].after;
    return !file || problem->nudge > 0 ||
           is_as_captured(job, &problem->arguments.items[position], dataset->want[position], file,
                          judge, error);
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
