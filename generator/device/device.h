/* A device as the coordinator sees it: a worker process that is replaced whenever it dies. */
#pragma once

#include "base/worker.h"
#include "model/job.h"

typedef enum {
    DEVICE_STARTING,
    DEVICE_IDLE,
    DEVICE_LOADING,
    DEVICE_RUNNING,
    DEVICE_LOST
} DeviceState;

typedef struct {
    const Job *job;
    const char *kind; /* "cuda" or "host" */
    int ordinal;
    json_t *description; /* once it has started: see device/gpu.h */
    double reference_ms; /* that the loaded problem's C reference took */
    double busy_seconds;
    double load_seconds;

    DeviceState state;
    Worker worker;
    int datasets[2]; /* memory files: one for the tuned size, and one for check sizes */
    Digest loaded;
    json_t *verdict; /* on a variant that ended the worker, until a new one proves the GPU sound */
    double timeout;
    double since;
} Device;

typedef enum {
    OUTCOME_NONE,
    OUTCOME_RESULT,
    OUTCOME_RETRY, /* the worker was killed from outside; the variant is not to blame */
    OUTCOME_ERROR, /* the device is lost if its state says so; otherwise the job is at fault */
} Outcome;

bool device_start(Device *device, const Job *job, const char *kind, int ordinal, Error *error);
void device_stop(Device *device);
/* Blocks until a started device has described itself. */
bool device_greet(Device *device, Error *error);
/* A device's description, as a new reference, or NULL. */
json_t *device_probe(const char *kind, int ordinal, Error *error);
/* Whether a variant can run now. If the device is idle but lacks the problem, it starts loading. */
bool device_ready(Device *device, json_t *problem);
/* See measure_variant for the request. */
void device_run(Device *device, const json_t *request);
/* Call when worker_poll finds the worker ready. OUTCOME_RESULT gives a new reference. */
Outcome device_collect(Device *device, json_t **result, Error *error);

/* A WorkerMain whose context is the Device. */
void device_service(int channel, const void *context);
