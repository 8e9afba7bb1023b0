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
static json_t *driver_version(const gs_driver *driver) {
    Dl_info library;
    char path[PATH_MAX];
    if (driver->is_host || !dladdr(*(void *const *)&driver->init, &library) ||
        !realpath(library.dli_fname, path))
        return json_string("none");
    const char *version = strstr(path_name(path), ".so.");
    return json_from_text(version ? version + strlen(".so.") : path);
}

json_t *gpu_describe(const gs_driver *driver, int ordinal, Error *error) {
    int device = 0;
    char name[256] = "";
    size_t memory = 0;
    if (driver->device_get(&device, ordinal) || driver->device_name(name, sizeof name, device) ||
        driver->device_memory(&memory, device)) {
        error_set(error, ERROR_MISSING, "there is no GPU number %d; `gridsmith devices` lists them",
                  ordinal);
        return NULL;
    }
#define NUMBER(attribute) gs_device_number(driver, GS_DEVICE_##attribute, device)
    int arch = 10 * NUMBER(MAJOR) + NUMBER(MINOR);
    int lanes = arch <= 80 ? 64 : 128; /* of fp32, in one SM */
    json_t *facts =
        json_pack("{so so si si si si}", "name", json_from_text(name), "arch",
                  driver->is_host ? json_string("host") : json_sprintf("sm_%d", arch), "sm_count",
                  NUMBER(SM_COUNT), "max_threads_per_block", NUMBER(MAX_THREADS),
                  "max_shared_per_block", NUMBER(MAX_SHARED), "l2_bytes", NUMBER(L2_BYTES));
    return json_pack("{so sI so so so}", "facts", facts, "memory_bytes", (json_int_t)memory,
                     "driver", driver_version(driver), "peak_bytes_per_s",
                     json_measured(2e3 * NUMBER(MEMORY_KHZ) * NUMBER(BUS_BITS) / 8), "peak_flops",
                     json_measured(2e3 * NUMBER(CLOCK_KHZ) * NUMBER(SM_COUNT) * lanes));
}
