/* What NVIDIA's management library says about a GPU, where the library is present. */
#pragma once

#include "runtime/driver.h"

typedef struct { /* nvmlProcessInfo_t */
    unsigned pid;
    unsigned long long memory;
    unsigned instances[2];
} NvmlProcess;

typedef struct {
    void *device;   /* NULL without NVML */
    void *instance; /* the part of it that is ours: all, unless under MIG; NULL if unknown */
    int (*clock_events)(void *device, unsigned long long *reasons);
    int (*processes)(void *device, unsigned *count, NvmlProcess *list);
    int (*energy)(void *device, unsigned long long *millijoules);
} Nvml;

void nvml_open(Nvml *nvml, const gs_driver *driver, int device);
/* A sentence on what is disturbing measurements now, or NULL. `companions` are idle processes of
 * our own. */
const char *nvml_disturbance(const Nvml *nvml, size_t companions);
/* The energy used since the driver loaded. The counter moves in steps, some tens of ms apart. */
bool nvml_energy(const Nvml *nvml, unsigned long long *millijoules);
