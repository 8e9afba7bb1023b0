/* The driver table on the CPU, with a Hopper's limits. All work is done by the time a call
 * returns, so streams and contexts mean nothing here. */
#include "driver_host.h"

#include "shared_object.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static void *gs_host_pointer(gs_address address) {
    return (void *)(uintptr_t)address;
}

static int gs_host_error_text(int status, const char **text) {
    *text =
        status == GS_CU_OUT_OF_MEMORY ? "out of memory"
        : status == GS_CU_NOT_SUPPORTED
            ? "the host device cannot run clusters, cooperative launches or tensor maps; use a GPU"
            : "the host device refused the call";
    return 0;
}

static int gs_host_device_get(int *device, int ordinal) {
    *device = ordinal;
    return 0;
}

static int gs_host_device_name(char *name, int size, int device) {
    snprintf(name, (size_t)size, "host CPU");
    return 0;
}

static int gs_host_device_attribute(int *value, int attribute, int device) {
    static const int values[GS_DEVICE_MAX_SHARED + 1] = {
        [GS_DEVICE_MAX_THREADS] = GS_HOST_MAX_THREADS,
        [GS_DEVICE_MAX_BLOCK_X] = 1024,
        1024,
        64,
        [GS_DEVICE_MAX_GRID_X] = INT32_MAX,
        65535,
        65535,
        [GS_DEVICE_SM_COUNT] = 4,
        [GS_DEVICE_L2_BYTES] = 1 << 20,
        [GS_DEVICE_MAX_SHARED] = GS_HOST_MAX_SHARED,
    };
    *value = values[attribute];
    return 0;
}

static int gs_host_device_memory(size_t *bytes, int device) {
    *bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return 0;
}

static int gs_host_context_get(void **context) {
    static char only;
    *context = &only;
    return 0;
}

static int gs_host_context_retain(void **context, int device) {
    return gs_host_context_get(context);
}

static int gs_host_succeed(void) {
    return 0;
}

static int gs_host_nothing(void *handle) {
    return 0;
}

static int gs_host_context_id(void *context, unsigned long long *id) {
    *id = 1;
    return 0;
}

static int gs_host_zero(int *value) {
    *value = 0;
    return 0;
}

static int gs_host_module_global(gs_address *address, size_t *size, void *module,
                                 const char *name) {
    void *found;
    GS_TRY(gs_object_symbol(&found, module, name));
    const gs_host_variable *variable = found;
    *address = (uintptr_t)variable->address;
    *size = variable->size;
    return 0;
}

static int gs_host_function_get(int *value, int attribute, void *function) {
    *value = attribute == GS_FUNCTION_MAX_THREADS ? GS_HOST_MAX_THREADS : 0;
    return 0;
}

static int gs_host_function_set(void *function, int attribute, int value) {
    return 0;
}

static int gs_host_function_parameter(void *function, size_t index, size_t *offset, size_t *size) {
    const gs_host_kernel *kernel = function;
    if (index >= kernel->parameter_count)
        return GS_CU_INVALID_VALUE;
    *offset = 0;
    *size = kernel->parameter_sizes[index];
    return 0;
}

static int gs_host_launch(const gs_launch_config *config, void *function, void **parameters,
                          void **extra) {
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    if (config->attribute_count)
        return GS_CU_NOT_SUPPORTED;
    pthread_mutex_lock(&one_at_a_time);
    ((const gs_host_kernel *)function)->run(config->grid, config->block, parameters);
    pthread_mutex_unlock(&one_at_a_time);
    return 0;
}

static int gs_host_allocate_pinned(void **block, size_t size, unsigned flags) {
    return posix_memalign(block, 512, size) == 0 ? 0 : GS_CU_OUT_OF_MEMORY;
}

static int gs_host_free(void *block) {
    free(block);
    return 0;
}

static int gs_host_allocate(gs_address *address, size_t size) {
    void *block = NULL;
    GS_TRY(gs_host_allocate_pinned(&block, size, 0));
    *address = (uintptr_t)block;
    return 0;
}

static int gs_host_pin(void *block, size_t size, unsigned flags) {
    return 0;
}

static int gs_host_pinned_address(gs_address *address, void *block, unsigned flags) {
    *address = (uintptr_t)block;
    return 0;
}

static int gs_host_release(gs_address address) {
    return gs_host_free(gs_host_pointer(address));
}

static int gs_host_texture_create(uint64_t *handle, const gs_resource *resource,
                                  const gs_sampler *sampler, const void *view) {
    enum { PITCHED = 3, NORMALIZED = 2 };
    const size_t *extents = resource->extents;
    gs_host_texture *texture = malloc(sizeof *texture);
    if (!texture)
        return GS_CU_OUT_OF_MEMORY;
    *texture = (gs_host_texture){gs_host_pointer(resource->address),
                                 {extents[0], extents[1]},
                                 resource->kind == PITCHED ? extents[2] : 0,
                                 sampler->edges[0],
                                 sampler->filter,
                                 sampler->flags & NORMALIZED};
    *handle = (uintptr_t)texture;
    return 0;
}

static int gs_host_texture_destroy(uint64_t handle) {
    return gs_host_release(handle);
}

static int gs_host_download(void *to, gs_address from, size_t size, void *stream) {
    memcpy(to, gs_host_pointer(from), size);
    return 0;
}

static int gs_host_copy(gs_address to, gs_address from, size_t size, void *stream) {
    return gs_host_download(gs_host_pointer(to), from, size, stream);
}

static int gs_host_upload(gs_address to, const void *from, size_t size, void *stream) {
    return gs_host_copy(to, (uintptr_t)from, size, stream);
}

static int gs_host_set8(gs_address to, unsigned char value, size_t count, void *stream) {
    memset(gs_host_pointer(to), value, count);
    return 0;
}

static int gs_host_set16(gs_address to, unsigned short value, size_t count, void *stream) {
    for (size_t i = 0; i < count; i++)
        ((unsigned short *)gs_host_pointer(to))[i] = value;
    return 0;
}

static int gs_host_set32_rows(gs_address to, size_t pitch, unsigned value, size_t width,
                              size_t rows, void *stream) {
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < width; i++)
            ((unsigned *)gs_host_pointer(to + row * pitch))[i] = value;
    return 0;
}

static int gs_host_set32(gs_address to, unsigned value, size_t count, void *stream) {
    return gs_host_set32_rows(to, 0, value, count, 1, stream);
}

static int gs_host_stream_capturing(void *stream, int *capturing) {
    return gs_host_zero(capturing);
}

static int gs_host_event_create(void **event, unsigned flags) {
    return gs_host_allocate_pinned(event, sizeof(struct timespec), 0);
}

/* The thread's own CPU time, which other processes disturb far less than the wall clock. */
static int gs_host_event_record(void *event, void *stream) {
    return clock_gettime(CLOCK_THREAD_CPUTIME_ID, event) == 0 ? 0 : GS_CU_NOT_SUPPORTED;
}

static int gs_host_event_elapsed(float *ms, void *start, void *stop) {
    const struct timespec *from = start;
    const struct timespec *to = stop;
    *ms = (float)(1e3 * (double)(to->tv_sec - from->tv_sec) +
                  1e-6 * (double)(to->tv_nsec - from->tv_nsec));
    return 0;
}

#pragma GCC diagnostic pop

GS_API const char *gs_host_open(gs_driver *driver) {
    *driver = (gs_driver){
        .is_host = true,
        .error_text = gs_host_error_text,
        .device_get = gs_host_device_get,
        .device_name = gs_host_device_name,
        .device_attribute = gs_host_device_attribute,
        .device_memory = gs_host_device_memory,
        .context_retain = gs_host_context_retain,
        .context_set = gs_host_nothing,
        .context_get = gs_host_context_get,
        .context_id = gs_host_context_id,
        .context_device = gs_host_zero,
        .context_wait = gs_host_succeed,
        .module_load = gs_object_load,
        .module_unload = gs_object_unload,
        .module_function = gs_object_symbol,
        .module_global = gs_host_module_global,
        .function_get = gs_host_function_get,
        .function_set = gs_host_function_set,
        .function_parameter = gs_host_function_parameter,
        .launch = gs_host_launch,
        .allocate = gs_host_allocate,
        .release = gs_host_release,
        .allocate_pinned = gs_host_allocate_pinned,
        .release_pinned = gs_host_free,
        .texture_create = gs_host_texture_create,
        .texture_destroy = gs_host_texture_destroy,
        .pin = gs_host_pin,
        .pinned_address = gs_host_pinned_address,
        .upload = gs_host_upload,
        .download = gs_host_download,
        .copy = gs_host_copy,
        .set8 = gs_host_set8,
        .set16 = gs_host_set16,
        .set32 = gs_host_set32,
        .set32_rows = gs_host_set32_rows,
        .stream_wait = gs_host_nothing,
        .stream_capturing = gs_host_stream_capturing,
        .capture_mode = gs_host_zero,
        .event_create = gs_host_event_create,
        .event_destroy = gs_host_free,
        .event_record = gs_host_event_record,
        .event_elapsed = gs_host_event_elapsed,
    };
    return NULL;
}
