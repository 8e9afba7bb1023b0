#include "device/nvml.h"

#include "device/gpu.h"

#include <dlfcn.h>

#define RESOLVE(pointer, library, name) (*(void **)&(pointer) = dlsym(library, name))

enum { MOST_PROCESSES = 64, INSUFFICIENT_SIZE = 7 };

/* Under MIG the card's processes include those of every other instance, which disturb nothing. */
static void *instance_of(void *library, void *card, const gs_driver *driver, int device) {
    SCOPED_ARENA(arena);
    int (*mig_mode)(void *device, unsigned *current, unsigned *pending) = NULL;
    int (*find)(const char *uuid, void **device) = NULL;
    unsigned modes[2] = {0};
    void *instance = NULL;
    if (!RESOLVE(mig_mode, library, "nvmlDeviceGetMigMode") ||
        mig_mode(card, &modes[0], &modes[1]) != 0 || !modes[0])
        return card;
    const char *uuid = arena_format(&arena, "MIG%s", gpu_uuid(driver, device, &arena) + 3);
    return RESOLVE(find, library, "nvmlDeviceGetHandleByUUID") && find(uuid, &instance) == 0
               ? instance
               : NULL;
}

void nvml_open(Nvml *nvml, const gs_driver *driver, int device) {
    *nvml = (Nvml){0};
    void *library = driver->is_host ? NULL : dlopen("libnvidia-ml.so.1", RTLD_NOW);
    int (*start)(void) = NULL;
    int (*find)(const char *bus, void **device) = NULL;
    char bus[32];
    bool opened = library && RESOLVE(start, library, "nvmlInit_v2") &&
                  RESOLVE(find, library, "nvmlDeviceGetHandleByPciBusId_v2") &&
                  RESOLVE(nvml->clock_events, library, "nvmlDeviceGetCurrentClocksEventReasons") &&
                  RESOLVE(nvml->processes, library, "nvmlDeviceGetComputeRunningProcesses_v3") &&
                  RESOLVE(nvml->energy, library, "nvmlDeviceGetTotalEnergyConsumption") &&
                  driver->device_bus(bus, sizeof bus, device) == 0 && start() == 0 &&
                  find(bus, &nvml->device) == 0;
    nvml->device = opened ? nvml->device : NULL;
    nvml->instance = opened ? instance_of(library, nvml->device, driver, device) : NULL;
}

/* A container may renumber processes, so ours cannot be told by its number. Under MIG it may be
 * listed twice. */
static bool has_other_processes(const Nvml *nvml, size_t companions) {
    NvmlProcess list[MOST_PROCESSES];
    unsigned count = MOST_PROCESSES;
    int status = nvml->instance ? nvml->processes(nvml->instance, &count, list) : -1;
    size_t others = 0;
    for (unsigned i = 1; status == 0 && i < count; i++)
        others += list[i].pid != list[i - 1].pid || nvml->instance == nvml->device;
    return others > companions || status == INSUFFICIENT_SIZE;
}

const char *nvml_disturbance(const Nvml *nvml, size_t companions) {
    /* Slowdown for heat or by the power brake. The ordinary power cap is no disturbance. */
    enum { THROTTLED = 0x08 | 0x20 | 0x40 | 0x80 };
    unsigned long long reasons = 0;
    if (has_other_processes(nvml, companions))
        return "another process is using the GPU";
    return nvml->device && nvml->clock_events(nvml->device, &reasons) == 0 && (reasons & THROTTLED)
               ? "the GPU's clocks were throttled"
               : NULL;
}

bool nvml_energy(const Nvml *nvml, unsigned long long *millijoules) {
    return nvml->device && nvml->energy(nvml->device, millijoules) == 0;
}
