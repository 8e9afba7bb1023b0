/* The part of the CUDA driver API that Gridsmith uses, as a table that is filled at run time.
 * Every function returns 0 or a CUresult. */
#pragma once

#include "linkage.h"

typedef unsigned long long gs_address; /* CUdeviceptr */

enum {
    GS_CU_INVALID_VALUE = 1,
    GS_CU_OUT_OF_MEMORY = 2,
    GS_CU_NO_DEVICE = 100,
    GS_CU_INVALID_IMAGE = 200,
    GS_CU_NOT_FOUND = 500,
    GS_CU_NOT_READY = 600,
    GS_CU_NOT_SUPPORTED = 801,
};

enum { /* CUdevice_attribute */
       GS_DEVICE_MAX_THREADS = 1,
       GS_DEVICE_MAX_BLOCK_X = 2,
       GS_DEVICE_MAX_GRID_X = 5,
       GS_DEVICE_CLOCK_KHZ = 13,
       GS_DEVICE_SM_COUNT = 16,
       GS_DEVICE_MEMORY_KHZ = 36,
       GS_DEVICE_BUS_BITS = 37,
       GS_DEVICE_L2_BYTES = 38,
       GS_DEVICE_THREADS_PER_SM = 39,
       GS_DEVICE_MAJOR = 75,
       GS_DEVICE_MINOR = 76,
       GS_DEVICE_MAX_SHARED = 97,
};

enum { /* CUfunction_attribute */
       GS_FUNCTION_MAX_THREADS = 0,
       GS_FUNCTION_STATIC_SHARED = 1,
       GS_FUNCTION_LOCAL_BYTES = 3,
       GS_FUNCTION_REGISTERS = 4,
       GS_FUNCTION_MAX_DYNAMIC_SHARED = 8,
       GS_FUNCTION_LARGE_CLUSTERS = 14,
};

typedef struct { /* CUlaunchAttribute */
    int id;
    _Alignas(8) unsigned value[16];
} gs_launch_attribute;

typedef struct { /* CUlaunchConfig */
    unsigned grid[3];
    unsigned block[3];
    unsigned shared;
    void *stream;
    gs_launch_attribute *attributes;
    unsigned attribute_count;
} gs_launch_config;

typedef struct { /* CUDA_RESOURCE_DESC, for linear or pitched memory */
    int kind;
    gs_address address;
    int format;
    unsigned channels;
    size_t extents[3]; /* the bytes; or the width, the height and the pitch */
    int reserved[24];
} gs_resource;

typedef struct { /* CUDA_TEXTURE_DESC */
    int edges[3];
    int filter;
    unsigned flags;
    int reserved[21];
} gs_sampler;

typedef struct { /* CUmemAllocationProp */
    int type;
    int handle_types;
    int location[2]; /* its kind, and the device */
    void *reserved[2];
} gs_allocation;

typedef struct { /* CUmemAccessDesc */
    int location[2];
    int flags;
} gs_access;

/* Our name, the driver's, and the parameters. */
/* clang-format off */
#define GS_DRIVER_FUNCTIONS(X)                                                                     \
    X(init, cuInit, (unsigned))                                                                    \
    X(version, cuDriverGetVersion, (int *))                                                        \
    X(error_text, cuGetErrorString, (int, const char **))                                          \
    X(device_get, cuDeviceGet, (int *, int))                                                       \
    X(device_name, cuDeviceGetName, (char *, int, int))                                            \
    X(device_attribute, cuDeviceGetAttribute, (int *, int, int))                                   \
    X(device_memory, cuDeviceTotalMem_v2, (size_t *, int))                                         \
    X(device_uuid, cuDeviceGetUuid_v2, (unsigned char *, int))                                     \
    X(device_bus, cuDeviceGetPCIBusId, (char *, int, int))                                         \
    X(context_retain, cuDevicePrimaryCtxRetain, (void **, int))                                    \
    X(context_flags, cuDevicePrimaryCtxSetFlags_v2, (int, unsigned))                               \
    X(context_set, cuCtxSetCurrent, (void *))                                                      \
    X(context_get, cuCtxGetCurrent, (void **))                                                     \
    X(context_id, cuCtxGetId, (void *, unsigned long long *))                                      \
    X(context_device, cuCtxGetDevice, (int *))                                                     \
    X(context_wait, cuCtxSynchronize, (void))                                                      \
    X(module_load, cuModuleLoadData, (void **, const void *))                                      \
    X(module_unload, cuModuleUnload, (void *))                                                     \
    X(module_function, cuModuleGetFunction, (void **, void *, const char *))                       \
    X(module_global, cuModuleGetGlobal_v2, (gs_address *, size_t *, void *, const char *))         \
    X(function_get, cuFuncGetAttribute, (int *, int, void *))                                      \
    X(function_set, cuFuncSetAttribute, (void *, int, int))                                        \
    X(function_parameter, cuFuncGetParamInfo, (void *, size_t, size_t *, size_t *))                \
    X(occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *, void *, int, size_t))        \
    X(launch, cuLaunchKernelEx, (const gs_launch_config *, void *, void **, void **))              \
    X(allocate, cuMemAlloc_v2, (gs_address *, size_t))                                             \
    X(release, cuMemFree_v2, (gs_address))                                                         \
    X(granule, cuMemGetAllocationGranularity, (size_t *, const gs_allocation *, int))              \
    X(addresses_reserve, cuMemAddressReserve, (gs_address *, size_t, size_t, gs_address, uint64_t))\
    X(addresses_release, cuMemAddressFree, (gs_address, size_t))                                   \
    X(pages_create, cuMemCreate, (uint64_t *, size_t, const gs_allocation *, uint64_t))            \
    X(pages_release, cuMemRelease, (uint64_t))                                                     \
    X(pages_map, cuMemMap, (gs_address, size_t, size_t, uint64_t, uint64_t))                       \
    X(pages_unmap, cuMemUnmap, (gs_address, size_t))                                               \
    X(pages_allow, cuMemSetAccess, (gs_address, size_t, const gs_access *, size_t))                \
    X(allocate_pinned, cuMemHostAlloc, (void **, size_t, unsigned))                                \
    X(release_pinned, cuMemFreeHost, (void *))                                                     \
    X(pin, cuMemHostRegister_v2, (void *, size_t, unsigned))                                       \
    X(pinned_address, cuMemHostGetDevicePointer_v2, (gs_address *, void *, unsigned))              \
    X(tensor_map, cuTensorMapEncodeTiled,                                                          \
      (void *, int, unsigned, gs_address, const uint64_t *, const uint64_t *, const unsigned *,    \
       const unsigned *, int, int, int, int))                                                      \
    X(texture_create, cuTexObjectCreate,                                                           \
      (uint64_t *, const gs_resource *, const gs_sampler *, const void *))                         \
    X(texture_destroy, cuTexObjectDestroy, (uint64_t))                                             \
    X(upload, cuMemcpyHtoDAsync_v2, (gs_address, const void *, size_t, void *))                    \
    X(download, cuMemcpyDtoHAsync_v2, (void *, gs_address, size_t, void *))                        \
    X(copy, cuMemcpyDtoDAsync_v2, (gs_address, gs_address, size_t, void *))                        \
    X(set8, cuMemsetD8Async, (gs_address, unsigned char, size_t, void *))                          \
    X(set16, cuMemsetD16Async, (gs_address, unsigned short, size_t, void *))                       \
    X(set32, cuMemsetD32Async, (gs_address, unsigned, size_t, void *))                             \
    X(set32_rows, cuMemsetD2D32Async, (gs_address, size_t, unsigned, size_t, size_t, void *))      \
    X(stream_create, cuStreamCreate, (void **, unsigned))                                          \
    X(stream_wait, cuStreamSynchronize, (void *))                                                  \
    X(stream_context, cuStreamGetCtx, (void *, void **))                                           \
    X(stream_capturing, cuStreamIsCapturing, (void *, int *))                                      \
    X(capture_mode, cuThreadExchangeStreamCaptureMode, (int *))                                    \
    X(capture_begin, cuStreamBeginCapture_v2, (void *, int))                                       \
    X(capture_end, cuStreamEndCapture, (void *, void **))                                          \
    X(graph_instantiate, cuGraphInstantiateWithFlags, (void **, void *, unsigned long long))       \
    X(graph_destroy, cuGraphDestroy, (void *))                                                     \
    X(graph_launch, cuGraphLaunch, (void *, void *))                                               \
    X(graph_release, cuGraphExecDestroy, (void *))                                                 \
    X(event_create, cuEventCreate, (void **, unsigned))                                            \
    X(event_destroy, cuEventDestroy_v2, (void *))                                                  \
    X(event_record, cuEventRecord, (void *, void *))                                               \
    X(event_elapsed, cuEventElapsedTime, (float *, void *, void *))
/* clang-format on */

typedef struct {
#define GS_MEMBER(name, symbol, parameters) int(*name) parameters;
    GS_DRIVER_FUNCTIONS(GS_MEMBER)
#undef GS_MEMBER
    bool is_host; /* kernels run on the CPU, and finish before their launch returns */
} gs_driver;

/* Fills the table. It gives NULL, or a sentence on what is missing and what to do. */
typedef const char *gs_driver_opener(gs_driver *driver);

/* Returns from the calling function with the status of a call that failed. */
#define GS_TRY(call)                                                                               \
    do {                                                                                           \
        int gs_status = (call);                                                                    \
        if (gs_status != 0)                                                                        \
            return gs_status;                                                                      \
    } while (0)

static inline const char *gs_driver_error(const gs_driver *driver, int status) {
    const char *text = NULL;
    return driver->error_text && driver->error_text(status, &text) == 0 ? text : "unknown error";
}

static inline int gs_device_number(const gs_driver *driver, int attribute, int device) {
    int value = 0;
    return driver->device_attribute(&value, attribute, device) == 0 ? value : 0;
}

/* NULL, or a sentence if the driver is for an older CUDA than this, which is 12040 or 13000. */
static inline const char *gs_check_version(const gs_driver *driver, int least) {
    int version = 0;
    if (driver->is_host || (driver->version && driver->version(&version) == 0 && version >= least))
        return NULL;
    return least >= 13000 ? "the NVIDIA driver is too old for kernels that CUDA 13 compiled; "
                            "install driver 580 or later, or tune with CUDA 12"
                          : "the NVIDIA driver is too old; install driver 550 or later";
}

/* Makes a device's primary context current, as the CUDA runtime would. */
static inline int gs_use_device(const gs_driver *driver, int device) {
    void *context = NULL;
    GS_TRY(driver->context_retain(&context, device));
    return driver->context_set(context);
}
