/* A device as the coordinator sees it: a worker process that is replaced whenever it dies. */
#pragma once

#include "device/protocol.h"

#include "device/kernels/findings.h"

typedef enum { DEVICE_STARTING, DEVICE_READY, DEVICE_LOADING, DEVICE_LOST } DeviceState;

/* In seconds. */
typedef struct {
    double launch;
    double reference; /* a C reference or `init` */
} TimeLimits;

/* In place of a ticket. */
enum { RUNNING_UNKNOWN = 0, RUNNING_C = -1 };
enum { PULSE_BYTES = 4096 };

typedef struct {
    const Job *job;
    const char *kind; /* "cuda" or "host" */
    int ordinal;
    TimeLimits limits;
    WorkerMain *service; /* device_service, unless a test stands in for it */
    Hardware hardware;   /* once it has started */
    double busy_seconds;
    double load_seconds;

    DeviceState state;
    bool has_launched;   /* a variant, in this worker */
    bool runs_launchers; /* so the variant is to blame if the worker exits */
    size_t pending;      /* launch batches that have no reply yet */
    Worker worker;
    int datasets[DATASET_COUNT];
    volatile gs_pulse *pulse;
    Worker precomputers[DATASET_COUNT]; /* that compute datasets ahead of need */
    Digest loaded;                      /* the key of its problem */
    size_t dataset;
    Reply loading; /* what the worker said of that problem */
    Reply verdict; /* on a variant that ended the worker, until a new one proves the GPU sound */
    double since;
    Arena arena;
} Device;

typedef enum {
    NEWS_NONE,
    NEWS_REPLY,
    NEWS_ERROR, /* the device is lost if its state says so; otherwise the job is at fault */
} News;

/* The caller has set the first five fields, and zeroed the rest. Stop it even if this fails. */
bool device_start(Device *device, Error *error);
bool device_restart(Device *device, Error *error);
/* Gives it up for good, and gives NEWS_ERROR. */
News device_lose(Device *device);
/* Ends the worker without waiting for it. */
void device_dismiss(const Device *device);
void device_stop(Device *device);
/* Blocks until a started device has described itself. */
bool device_greet(Device *device, Error *error);
bool device_probe(const char *kind, int ordinal, Hardware *hardware, Arena *arena, Error *error);
static inline bool device_holds(const Device *device, const Problem *problem) {
    return digest_equal(problem->key, device->loaded) && problem->dataset == device->dataset;
}

/* Whether it can take a launch batch. If it is idle but lacks the problem, it starts loading. */
bool device_ready(Device *device, const Problem *problem);
void device_launch(Device *device, LaunchBatch batch);
/* Starts on the problem's dataset in another process. A failure shows only when it is loaded. */
void device_precompute(Device *device, const Problem *problem);
/* Call when worker_poll finds the worker ready. */
News device_collect(Device *device, Reply *reply, Arena *arena, Error *error);

/* How many other processes of ours are on its GPU. It shares the pulse's page. */
static inline volatile size_t *device_companions(const Device *device) {
    return (volatile size_t *)(device->pulse + 1);
}

/* A WorkerMain whose context is the Device. */
void device_service(int channel, const void *context);
