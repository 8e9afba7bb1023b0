#include "device/gpu.h"

#include "base/file.h"
#include "runtime/driver_cuda.h"
#include "runtime/driver_host.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *kind;
    gs_driver_opener *open;
} drivers[] = {{"cuda", gs_cuda_open}, {"host", gs_host_open}};

bool gpu_open_driver(gs_driver *driver, const char *kind, Error *error) {
    const char *problem = "there is no such kind of device";
    for (size_t i = 0; i < COUNT_OF(drivers); i++)
        if (text_equal(kind, drivers[i].kind))
            problem = drivers[i].open(driver);
    return !problem || fail(error, ERROR_MISSING,
                            "%s. With no GPU, `--device host` checks a script on the CPU, and "
                            "`emit` builds from a lock file",
                            problem);
}

/* The library's real name ends with the driver's full version, which no driver call gives. */
static const char *driver_version(const gs_driver *driver, Arena *arena) {
    Dl_info library;
    char path[PATH_MAX];
    if (driver->is_host || !dladdr(*(void *const *)&driver->init, &library) ||
        !realpath(library.dli_fname, path))
        return "none";
    const char *version = strstr(path_name(path), ".so.");
    return arena_text(arena, version ? version + strlen(".so.") : path);
}

const char *gpu_uuid(const gs_driver *driver, int device, Arena *arena) {
    SCOPED_BUFFER(text);
    char name[256] = "";
    unsigned char id[16] = {0};
    if (!driver->is_host && driver->device_uuid(id, device) == 0)
        driver->device_name(name, sizeof name, device);
    buffer_put(&text, strstr(name, " MIG ") ? "MIG" : "GPU");
    for (size_t i = 0; i < sizeof id; i++)
        buffer_format(&text, "%s%02x", i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "",
                      id[i]);
    return buffer_finish(&text, arena);
}

/* When a card falls off the bus, those after it move down a number. */
bool gpu_find(const gs_driver *driver, int ordinal, const char *uuid, int *device, Error *error) {
    SCOPED_ARENA(arena);
    if (!uuid)
        return driver->device_get(device, ordinal) == 0 ||
               fail(error, ERROR_MISSING,
                    "there is no GPU number %d; `gridsmith devices` lists them", ordinal);
    for (int i = 0; driver->device_get(device, i) == 0; i++)
        if (text_equal(gpu_uuid(driver, *device, &arena), uuid))
            return true;
    return fail(error, ERROR_MISSING, "the card %s is no longer there; check nvidia-smi", uuid);
}

bool gpu_describe(const gs_driver *driver, int device, Hardware *hardware, Arena *arena,
                  Error *error) {
    char name[256] = "";
    size_t memory = 0;
    if (driver->device_name(name, sizeof name, device) || driver->device_memory(&memory, device))
        return fail(error, ERROR_MISSING, "the GPU does not answer; check nvidia-smi");
#define NUMBER(attribute) gs_device_number(driver, GS_DEVICE_##attribute, device)
    int arch = 10 * NUMBER(MAJOR) + NUMBER(MINOR);
    int lanes = arch <= 80 ? 64 : 128; /* of fp32, in one SM */
    *hardware = (Hardware){
        .facts = {arena_text(arena, name),
                  driver->is_host ? "host" : arena_format(arena, "sm_%d", arch), NUMBER(SM_COUNT),
                  NUMBER(MAX_THREADS), NUMBER(MAX_SHARED), NUMBER(L2_BYTES)},
        .driver = driver_version(driver, arena),
        .memory_bytes = (int64_t)memory,
        .peak_bytes_per_s = 2e3 * NUMBER(MEMORY_KHZ) * NUMBER(BUS_BITS) / 8,
        .peak_flops = 2e3 * NUMBER(CLOCK_KHZ) * NUMBER(SM_COUNT) * lanes,
        .uuid = gpu_uuid(driver, device, arena),
    };
    return true;
}
