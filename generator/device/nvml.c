#include "device/nvml.h"

#include <dlfcn.h>

#define RESOLVE(pointer, library, name) (*(void **)&(pointer) = dlsym(library, name))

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
    if (!opened)
        nvml->device = NULL;
}

const char *nvml_disturbance(const Nvml *nvml) {
    /* Slowdown for heat or by the power brake. The ordinary power cap is no disturbance. */
    enum { THROTTLED = 0x08 | 0x20 | 0x40 | 0x80 };
    unsigned long long reasons = 0;
    unsigned processes = 0;
    if (!nvml->device)
        return NULL;
    nvml->processes(nvml->device, &processes, NULL); /* with no room, it gives only the count */
    if (processes > 1)
        return "another process is using the GPU";
    return nvml->clock_events(nvml->device, &reasons) == 0 && (reasons & THROTTLED)
               ? "the GPU's clocks were throttled"
               : NULL;
}

bool nvml_energy(const Nvml *nvml, unsigned long long *millijoules) {
    return nvml->device && nvml->energy(nvml->device, millijoules) == 0;
}
