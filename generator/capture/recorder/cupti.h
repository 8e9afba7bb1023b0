/* The parts of CUPTI and of the driver that the recorder uses. They are the same in CUDA 12 and 13,
 * and a test compares them with the toolkit's headers. */
#pragma once

#include "runtime/driver.h"

enum { DOMAIN_DRIVER = 1, DOMAIN_RESOURCE = 3 };
enum { MODULE_LOADED = 6, MODULE_UNLOADING = 7 };
enum { ACTIVITY_KERNEL = 10, FLUSH_FORCED = 1 };
enum { ATTRIBUTE_COOPERATIVE = 2, ATTRIBUTE_CLUSTER = 4 };

/* The driver's calls that launch a kernel. In the second of each pair, the null stream is the
 * thread's own. */
enum {
    CALL_LAUNCH = 307,
    CALL_LAUNCH_PER_THREAD = 442,
    CALL_COOPERATIVE = 477,
    CALL_COOPERATIVE_PER_THREAD = 478,
    CALL_EXTENDED = 652,
    CALL_EXTENDED_PER_THREAD = 653,
};

typedef struct { /* CUpti_CallbackData */
    int is_exit;
    const char *function_name;
    const void *parameters;
    const int *status;
    const char *symbol;
    void *context;
    uint32_t context_id;
    uint64_t *memo; /* from the entry to the exit */
    uint32_t correlation;
} CuptiCall;

typedef struct { /* CUpti_ModuleResourceData */
    uint32_t id;
    size_t bytes;
    const char *cubin;
} CuptiModule;

typedef struct { /* CUpti_ResourceData */
    void *context;
    void *stream;
    const CuptiModule *module;
} CuptiResource;

typedef struct { /* the start of CUpti_ActivityKernel9, and of its successors */
    int kind;
    int unused_0[3];
    uint64_t start_ns;
    uint64_t end_ns;
    int unused_1[15];
    uint32_t correlation;
    int64_t grid_id;
    const char *name;
    uint64_t unused_2[4];
    uint64_t graph_node;
} CuptiKernel;

typedef struct { /* cuLaunchKernel_params; a cooperative launch has no `extra` */
    void *function;
    unsigned grid[3];
    unsigned block[3];
    unsigned shared;
    void *stream;
    void **values;
    void **extra;
} PlainLaunch;

typedef struct { /* cuLaunchKernelEx_params */
    const gs_launch_config *config;
    void *function;
    void **values;
    void **extra;
} ExtendedLaunch;

typedef void CuptiCallback(void *unused, int domain, uint32_t event, const void *data);
typedef void CuptiGiveBuffer(uint8_t **buffer, size_t *bytes, size_t *most_records);
typedef void CuptiTakeBuffer(void *context, uint32_t stream, uint8_t *buffer, size_t bytes,
                             size_t used);

/* clang-format off */
#define CUPTI_FUNCTIONS(X)                                                                         \
    X(cuptiGetResultString, (int, const char **))                                                  \
    X(cuptiSubscribe, (void **, CuptiCallback *, void *))                                          \
    X(cuptiEnableCallback, (uint32_t, void *, int, uint32_t))                                      \
    X(cuptiActivityRegisterCallbacks, (CuptiGiveBuffer *, CuptiTakeBuffer *))                      \
    X(cuptiActivityEnable, (int))                                                                  \
    X(cuptiActivityGetNextRecord, (uint8_t *, size_t, const CuptiKernel **))                       \
    X(cuptiActivityFlushAll, (uint32_t))

#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuKernelGetParamInfo, (void *, size_t, size_t *, size_t *))                                  \
    X(cuFuncGetParamInfo, (void *, size_t, size_t *, size_t *))                                    \
    X(cuKernelGetFunction, (void **, void *))                                                      \
    X(cuFuncGetModule, (void **, void *))                                                          \
    X(cuModuleGetGlobal_v2, (gs_address *, size_t *, void *, const char *))                        \
    X(cuMemGetAddressRange_v2, (gs_address *, size_t *, gs_address))                               \
    X(cuMemcpyDtoHAsync_v2, (void *, gs_address, size_t, void *))                                  \
    X(cuStreamCreate, (void **, unsigned))                                                         \
    X(cuStreamDestroy_v2, (void *))                                                                \
    X(cuStreamSynchronize, (void *))                                                               \
    X(cuStreamIsCapturing, (void *, int *))                                                        \
    X(cuThreadExchangeStreamCaptureMode, (int *))                                                  \
    X(cuEventCreate, (void **, unsigned))                                                          \
    X(cuEventRecord, (void *, void *))                                                             \
    X(cuEventQuery, (void *))                                                                      \
    X(cuEventDestroy_v2, (void *))

typedef struct {
#define MEMBER(name, parameters) int (*name) parameters;
    CUPTI_FUNCTIONS(MEMBER)
    DRIVER_FUNCTIONS(MEMBER)
#undef MEMBER
} Vendor;
/* clang-format on */

extern Vendor vendor;
