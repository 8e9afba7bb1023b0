/* A CUDA driver and NVML with several cards, built on the host device. It runs no cubin: it knows
 * the kernel `twice`, and borrows the tuner's own kernels from a run on the host device.
 *
 * The folder in MOCK holds `cards`, with a line for each: its slowness, its fault and its name. A
 * card is known by its line, from 0. Launches of `twice` are written to `log` there. */
#include "runtime/driver_host.c"

#include <stdatomic.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC visibility push(default)

#define SAME(symbol, function) extern __typeof__(function) symbol __attribute__((alias(#function)))
#define SUCCEEDS(symbol)                                                                           \
    int symbol(void) {                                                                             \
        return 0;                                                                                  \
    }
#define UNSUPPORTED(symbol)                                                                        \
    int symbol(void) {                                                                             \
        return GS_CU_NOT_SUPPORTED;                                                                \
    }

enum {
    MOST_CARDS = 4,
    INVALID_CONTEXT = 201,
    INVALID_HANDLE = 400,
    ILLEGAL_ADDRESS = 700,
    LAUNCH_FAILED = 719
};
enum { CRASHING_BLOCK = 1000, BEST_BLOCK = 200, SOUND_LAUNCHES = 40 };

/* It is its own context, and its own stream. */
typedef struct {
    int line;
    double slowness;
    char fault[16];
    char name[64];
    unsigned long long context_id;
} Card;

typedef struct {
    const Card *card;
    unsigned long long context_id;
    void *checkers;
    float gain;
} Module;

static Card cards[MOST_CARDS];
static int card_count;
static _Thread_local Card *current;
static atomic_ullong contexts;
static double clock_ms;
static int sticky;
static long idle; /* stands for a kernel that does nothing here */

static FILE *open_in_folder(const char *name, const char *mode) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("MOCK"), name);
    return fopen(path, mode);
}

/* Marks last from one worker to the next. */
static bool mark(const char *name, const char *mode) {
    FILE *file = open_in_folder(name, mode);
    return file && fclose(file) == 0;
}

static bool has_fault(const Card *card, const char *fault) {
    return strcmp(card->fault, fault) == 0;
}

int cuInit(unsigned flags) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    FILE *file = card_count ? NULL : open_in_folder("cards", "r");
    char text[128];
    for (Card card = {0}; file && card.line < MOST_CARDS && fgets(text, sizeof text, file);
         card.line++) {
        char *rest = NULL;
        card.slowness = strtod(text, &rest);
        card.context_id = ++contexts;
        if (sscanf(rest, "%15s %63[^\n]", card.fault, card.name) == 2 &&
            !(has_fault(&card, "vanishes") && mark("crashed", "r")) &&
            (!visible || visible[strlen(visible) - 1] == '0' + card.line))
            cards[card_count++] = card;
    }
    return file ? fclose(file) : 0;
}

int cuDriverGetVersion(int *version) {
    *version = 13050;
    return 0;
}

int cuGetErrorString(int status, const char **text) {
    *text = status == GS_CU_OUT_OF_MEMORY ? "out of memory"
            : status == ILLEGAL_ADDRESS   ? "an illegal memory access"
            : status == LAUNCH_FAILED     ? "launch failure"
                                          : "refused";
    return 0;
}

int cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return ordinal < card_count ? 0 : GS_CU_NO_DEVICE;
}

int cuDeviceGetName(char *name, int size, int device) {
    snprintf(name, (size_t)size, "%s", cards[device].name);
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    gs_host_device_attribute(value, attribute, device);
    *value = attribute == GS_DEVICE_MAJOR ? 9 : *value;
    return 0;
}

int cuDeviceGetUuid_v2(unsigned char *id, int device) {
    memset(id, 0, 16);
    id[15] = (unsigned char)cards[device].line;
    return 0;
}

int cuDeviceGetPCIBusId(char *bus, int size, int device) {
    snprintf(bus, (size_t)size, "%d", device);
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    *context = &cards[device];
    return 0;
}

int cuDevicePrimaryCtxReset_v2(int device) {
    cards[device].context_id = ++contexts;
    return 0;
}

int cuCtxSetCurrent(void *context) {
    current = context;
    return 0;
}

int cuCtxGetCurrent(void **context) {
    *context = current;
    return 0;
}

int cuCtxGetId(const Card *context, unsigned long long *id) {
    *id = (context ? context : current)->context_id;
    return 0;
}

int cuCtxGetDevice(int *device) {
    *device = current ? (int)(current - cards) : -1;
    return current ? 0 : INVALID_CONTEXT;
}

int cuStreamCreate(void **stream, unsigned flags) {
    return cuCtxGetCurrent(stream);
}

int cuStreamGetCtx(void *stream, void **context) {
    *context = stream;
    return 0;
}

int cuStreamSynchronize(void *stream) {
    return sticky;
}

int cuModuleLoadData(Module **module, const void *image) {
    *module = malloc(sizeof **module);
    **module = (Module){current, current->context_id, dlopen(getenv("MOCK_CHECKERS"), RTLD_NOW), 1};
    return 0;
}

/* The function `twice` is its module, with the lowest bit set. The host numbers the checkers. */
int cuModuleGetFunction(void **function, Module *module, const char *name) {
    static const char *const checkers[] = {"gs_checksum", "gs_spoil", "gs_sum", "gs_compare",
                                           "gs_publish"};
    char symbol[] = "gs_export_0";
    *function = strstr(name, "twice") ? (char *)module + 1 : (char *)&idle;
    for (size_t i = 0; i < sizeof checkers / sizeof *checkers; i++, symbol[sizeof symbol - 2]++)
        if (strstr(name, checkers[i]))
            *function = dlsym(module->checkers, symbol);
    return 0;
}

int cuModuleGetGlobal_v2(gs_address *address, size_t *size, Module *module, const char *name) {
    *address = (uintptr_t)&module->gain;
    *size = sizeof module->gain;
    return 0;
}

int cuFuncGetParamInfo(void *function, size_t index, size_t *offset, size_t *size) {
    *offset = 0;
    *size = index < 2 ? sizeof(void *) : sizeof(int);
    return index < 3 ? 0 : GS_CU_INVALID_VALUE;
}

static int fault_of(const Card *card, unsigned block) {
    static int launches;
    if (has_fault(card, "fails") ||
        (has_fault(card, "wears") && mark("worn", ++launches > SOUND_LAUNCHES ? "w" : "r")))
        return LAUNCH_FAILED;
    return block == CRASHING_BLOCK && mark("crashed", "w") ? ILLEGAL_ADDRESS : 0;
}

/* Each thread in a block beyond the best, or short of it, costs 0.1%. */
static int run_twice(const gs_launch_config *config, const Module *module, void **parameters) {
    const Card *card = module->card;
    unsigned block = config->block[0];
    if (card != current || card->context_id != module->context_id ||
        (config->stream && config->stream != card))
        return INVALID_HANDLE;
    FILE *log = open_in_folder("log", "a");
    fprintf(log, "%d %u\n", card->line, block);
    fclose(log);
    sticky = fault_of(card, block);
    clock_ms += 0.1 * card->slowness * (1 + 0.001 * abs((int)block - BEST_BLOCK));
    for (int i = 0; !sticky && i < *(int *)parameters[2]; i++)
        (*(float **)parameters[0])[i] = 2 * module->gain * (*(float **)parameters[1])[i];
    return 0;
}

int cuLaunchKernelEx(const gs_launch_config *config, void *function, void **parameters,
                     void **extra) {
    if (sticky || function == &idle)
        return sticky;
    if ((uintptr_t)function & 1)
        return run_twice(config, (const Module *)((char *)function - 1), parameters);
    return gs_host_launch(&(gs_launch_config){{1, config->grid[1], 1}, {1, 1, 1}}, function,
                          parameters, extra);
}

int cuMemAlloc_v2(gs_address *address, size_t size) {
    return has_fault(current, "full") && size > 100000 ? GS_CU_OUT_OF_MEMORY
                                                       : gs_host_allocate(address, size);
}

int cuMemcpyHtoDAsync_v2(gs_address to, const void *from, size_t size, void *stream) {
    return stream && stream != current ? INVALID_HANDLE : gs_host_upload(to, from, size, stream);
}

int cuMemGetAllocationGranularity(size_t *size, const gs_allocation *kind, int option) {
    *size = 1 << 16;
    return 0;
}

int cuMemAddressReserve(gs_address *address, size_t size, size_t align, gs_address at,
                        uint64_t flags) {
    *address = (uintptr_t)mmap(NULL, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return 0;
}

int cuMemAddressFree(gs_address address, size_t size) {
    return munmap(gs_host_pointer(address), size);
}

int cuEventRecord(double *event, void *stream) {
    *event = clock_ms;
    return sticky;
}

int cuEventElapsedTime(float *ms, const double *start, const double *stop) {
    *ms = (float)(*stop - *start);
    return sticky;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *bus, Card **card) {
    *card = &cards[bus[0] - '0'];
    return 0;
}

int nvmlDeviceGetCurrentClocksEventReasons(const Card *card, unsigned long long *reasons) {
    *reasons = 0;
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(const Card *card, unsigned *count, void *list) {
    enum { MANY = 8, BYTES_OF_ONE = 24 };
    *count = has_fault(card, "shared") ? MANY : 1;
    memset(list, 0, (size_t)MANY * BYTES_OF_ONE);
    return 0;
}

/* clang-format off */
SAME(cuDeviceTotalMem_v2, gs_host_device_memory);
SAME(cuFuncGetAttribute, gs_host_function_get);
SAME(cuModuleUnload, gs_host_free);
SAME(cuMemFree_v2, gs_host_release);
SAME(cuMemHostAlloc, gs_host_allocate_pinned);
SAME(cuMemFreeHost, gs_host_free);
SAME(cuMemHostGetDevicePointer_v2, gs_host_pinned_address);
SAME(cuMemcpyDtoHAsync_v2, gs_host_download);
SAME(cuMemcpyDtoDAsync_v2, gs_host_copy);
SAME(cuMemsetD8Async, gs_host_set8);
SAME(cuMemsetD16Async, gs_host_set16);
SAME(cuMemsetD32Async, gs_host_set32);
SAME(cuMemsetD2D32Async, gs_host_set32_rows);
SAME(cuStreamIsCapturing, gs_host_stream_capturing);
SAME(cuEventCreate, gs_host_event_create);
SAME(cuEventDestroy_v2, gs_host_free);

SUCCEEDS(cuDevicePrimaryCtxSetFlags_v2) SUCCEEDS(cuFuncSetAttribute) SUCCEEDS(cuMemHostRegister_v2)
SUCCEEDS(cuMemCreate) SUCCEEDS(cuMemRelease) SUCCEEDS(cuMemMap) SUCCEEDS(cuMemUnmap) SUCCEEDS(cuMemSetAccess)
SUCCEEDS(cuThreadExchangeStreamCaptureMode) SUCCEEDS(cuCtxSynchronize) SUCCEEDS(nvmlInit_v2)

UNSUPPORTED(cuOccupancyMaxActiveBlocksPerMultiprocessor) UNSUPPORTED(cuTensorMapEncodeTiled)
UNSUPPORTED(cuTexObjectCreate) UNSUPPORTED(cuTexObjectDestroy) UNSUPPORTED(cuStreamBeginCapture_v2)
UNSUPPORTED(cuStreamEndCapture) UNSUPPORTED(cuGraphInstantiateWithFlags) UNSUPPORTED(cuGraphDestroy)
UNSUPPORTED(cuGraphLaunch) UNSUPPORTED(cuGraphExecDestroy) UNSUPPORTED(nvmlDeviceGetTotalEnergyConsumption)
