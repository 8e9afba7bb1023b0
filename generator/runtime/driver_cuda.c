/* Fills the driver table from libcuda, so that nothing links against it. */
#include "driver_cuda.h"

#include <dlfcn.h>
#include <string.h>

static bool gs_resolve(void *library, const char *symbol, void *member) {
    void *function = dlsym(library, symbol);
    memcpy(member, &function, sizeof function);
    return function != NULL;
}

GS_API const char *gs_cuda_open(gs_driver *driver) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return "no NVIDIA driver was found (libcuda.so.1); run on a machine with a GPU and its "
               "driver";
    bool complete = true;
#define GS_RESOLVE(name, symbol, parameters)                                                       \
    complete &= gs_resolve(library, #symbol, &driver->name);
    GS_DRIVER_FUNCTIONS(GS_RESOLVE)
#undef GS_RESOLVE
    if (!complete)
        return "the NVIDIA driver is too old; install driver 550 or later for kernels that CUDA 12 "
               "compiled, or 580 or later for CUDA 13";
    int status = driver->init(0);
    if (status == GS_CU_NO_DEVICE)
        return "the NVIDIA driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES";
    return status == 0 ? NULL : "the NVIDIA driver did not start; check nvidia-smi";
}
