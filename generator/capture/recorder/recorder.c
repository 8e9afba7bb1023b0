/* Where the driver and CUPTI call the recorder. */
#include "capture/recorder/recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 20, FLUSH_US = 250000 };

Vendor vendor;

/* It is held across a launch whose memory is kept, and CUPTI may call back from inside that. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_mutex_t flush_lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t owner;

/* The driver may report a module while it holds a lock of its own, which a thread that holds ours
 * is waiting for. Such reports therefore never wait for ours. */
static void on_module(uint32_t event, const CuptiResource *resource) {
    if (event == MODULE_UNLOADING)
        launches_forget_handles();
    else
        variables_note(resource->module);
}

static Launch read_plain(const PlainLaunch *plain, bool is_cooperative) {
    Launch launch = {plain->function, .geometry = {.shared = plain->shared, is_cooperative},
                     plain->stream, plain->values, is_cooperative ? NULL : plain->extra};
    memcpy(launch.geometry.grid, plain->grid, sizeof plain->grid);
    memcpy(launch.geometry.block, plain->block, sizeof plain->block);
    return launch;
}

static Launch read_extended(const ExtendedLaunch *extended) {
    const gs_launch_config *config = extended->config;
    Launch launch = {extended->function, .geometry = {.shared = config->shared}, config->stream,
                     extended->values, extended->extra};
    Geometry *geometry = &launch.geometry;
    memcpy(geometry->grid, config->grid, sizeof config->grid);
    memcpy(geometry->block, config->block, sizeof config->block);
    for (unsigned i = 0; i < config->attribute_count; i++) {
        const gs_launch_attribute *attribute = &config->attributes[i];
        if (attribute->id == ATTRIBUTE_COOPERATIVE)
            geometry->cooperative = attribute->value[0] != 0;
        if (attribute->id == ATTRIBUTE_CLUSTER)
            memcpy(geometry->cluster, attribute->value, sizeof geometry->cluster);
    }
    return launch;
}

static Launch read_launch(uint32_t event, const CuptiCall *call) {
    enum { STREAM_PER_THREAD = 2 };
    bool is_per_thread = event == CALL_LAUNCH_PER_THREAD || event == CALL_EXTENDED_PER_THREAD ||
                         event == CALL_COOPERATIVE_PER_THREAD;
    Launch launch = event == CALL_EXTENDED || event == CALL_EXTENDED_PER_THREAD
                        ? read_extended(call->parameters)
                        : read_plain(call->parameters, event == CALL_COOPERATIVE ||
                                                           event == CALL_COOPERATIVE_PER_THREAD);
    launch.symbol = call->symbol;
    if (is_per_thread && !launch.stream)
        launch.stream = (void *)STREAM_PER_THREAD;
    return launch;
}

/* A launch into a graph runs nothing now. Gives whether the lock is still held. */
static bool before_launch(uint32_t event, const CuptiCall *call) {
    Launch launch = read_launch(event, call);
    int is_capturing = 0;
    if (!launch.function || !launch.symbol ||
        vendor.cuStreamIsCapturing(launch.stream, &is_capturing) != 0 || is_capturing)
        return false;
    pthread_mutex_lock(&lock);
    launches_find(&launch);
    launches_count(&launch, call->correlation);
    if (memory_begin(&launch))
        return true;
    pthread_mutex_unlock(&lock);
    return false;
}

static void on_call(uint32_t event, const CuptiCall *call) {
    if (!call->is_exit) {
        *call->memo = before_launch(event, call);
    } else if (*call->memo) {
        memory_finish(*call->status == 0);
        pthread_mutex_unlock(&lock);
    }
}

static void on_event(void *unused, int domain, uint32_t event, const void *data) {
    int saved = errno;
    (void)unused;
    if (domain == DOMAIN_RESOURCE)
        on_module(event, data);
    else
        on_call(event, data);
    errno = saved;
}

static void give_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records) {
    *buffer = malloc(BUFFER_BYTES);
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t bytes,
                        size_t used) {
    (void)context, (void)stream, (void)bytes;
    const CuptiKernel *record = NULL;
    while (vendor.cuptiActivityGetNextRecord(buffer, used, &record) == 0) {
        pthread_mutex_lock(&lock);
        if (record->kind == ACTIVITY_KERNEL)
            launches_add_time(record);
        pthread_mutex_unlock(&lock);
    }
    free(buffer);
}

/* So that a program that is killed loses only its last few times. */
static void *flush_often(void *unused) {
    for (;;) {
        usleep(FLUSH_US);
        pthread_mutex_lock(&flush_lock);
        vendor.cuptiActivityFlushAll(0);
        pthread_mutex_unlock(&flush_lock);
    }
    return unused;
}

/* The lock is never released, which parks the thread above. A forked child has no CUDA. */
static void flush_at_exit(void) {
    if (getpid() != owner)
        return;
    pthread_mutex_lock(&flush_lock);
    vendor.cuptiActivityFlushAll(FLUSH_FORCED);
}

static void start_flushing(void) {
    sigset_t all;
    sigset_t usual;
    pthread_t thread;
    owner = getpid();
    atexit(flush_at_exit);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual); /* signals are the program's */
    if (pthread_create(&thread, NULL, flush_often, NULL) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

/* A program that has loaded a CUPTI of its own, as PyTorch does, must not get a second. */
static void *open_cupti(const char *path) {
    void *library = dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD);
    library = library ? library : dlopen("libcupti.so.12", RTLD_NOW | RTLD_NOLOAD);
    return library ? library : dlopen(path, RTLD_NOW);
}

static bool resolve(const char *cupti_path) {
    void *library = open_cupti(cupti_path);
    bool complete = library != NULL;
#define RESOLVE(name, parameters)                                                                  \
    complete = complete && (*(void **)&vendor.name = dlsym(library, #name));
    CUPTI_FUNCTIONS(RESOLVE)
    library = complete ? dlopen("libcuda.so.1", RTLD_NOW) : NULL;
    DRIVER_FUNCTIONS(RESOLVE)
    if (!complete)
        log_omission("", "nothing was recorded: %s", dlerror());
    return complete;
}

static int subscribe(void) {
    static const uint32_t calls[] = {CALL_LAUNCH,      CALL_LAUNCH_PER_THREAD,
                                     CALL_COOPERATIVE, CALL_COOPERATIVE_PER_THREAD,
                                     CALL_EXTENDED,    CALL_EXTENDED_PER_THREAD};
    void *subscriber = NULL;
    GS_TRY(vendor.cuptiSubscribe(&subscriber, on_event, NULL));
    GS_TRY(vendor.cuptiEnableCallback(1, subscriber, DOMAIN_RESOURCE, MODULE_LOADED));
    GS_TRY(vendor.cuptiEnableCallback(1, subscriber, DOMAIN_RESOURCE, MODULE_UNLOADING));
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        GS_TRY(vendor.cuptiEnableCallback(1, subscriber, DOMAIN_DRIVER, calls[i]));
    GS_TRY(vendor.cuptiActivityRegisterCallbacks(give_buffer, take_buffer));
    GS_TRY(vendor.cuptiActivityEnable(ACTIVITY_KERNEL));
    start_flushing();
    return 0;
}

/* The driver calls this by name, from inside cuInit. */
__attribute__((visibility("default"))) int InitializeInjection(void) {
    const char *folder = getenv(CAPTURE_FOLDER);
    const char *cupti = getenv(CAPTURE_CUPTI);
    const char *bytes = getenv(CAPTURE_BYTES);
    const char *cause = "an unknown error";
    int memory_file = -1;
    if (!folder || !cupti || !bytes || !log_open(folder, &memory_file) || !resolve(cupti))
        return 1;
    memory_start(memory_file, folder, strtoull(bytes, NULL, 10), getenv(CAPTURE_KERNEL));
    int status = subscribe();
    if (status) {
        vendor.cuptiGetResultString(status, &cause);
        log_omission("", "CUPTI did not start in full (%s); is another profiler attached?", cause);
    }
    return 1;
}
