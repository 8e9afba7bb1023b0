/* The machinery that all sizes of a run share: compile workers, devices and the store. */
#pragma once

#include "device/device.h"
#include "device/sampling.h"
#include "store/store.h"
#include "tune/variant.h"

enum { MAX_DEVICES = 32 };

typedef struct {
    const char *kind; /* "cuda" or "host" */
    int ordinals[MAX_DEVICES];
    size_t count;
} DeviceChoice;

typedef struct {
    DeviceChoice devices;
    const char *store;
    double timeout;
    bool nvcc;
} TunerOptions;

/* Seconds on the wall clock, for --profile. */
typedef struct {
    double starting;
    double searching;
    double proposing; /* within searching, as is storing */
    double storing;
    double finals;
} Profile;

typedef struct {
    const Job *job;
    Pool *pool;
    TunerOptions options;
    Device devices[MAX_DEVICES];
    size_t device_count;
    const json_t *gpu; /* its facts */
    Target target;
    const char *compiler; /* its version */
    Store *store;
    Profile profile;
    bool warned;
} Tuner;

/* Close it even if this fails. */
bool tuner_open(Tuner *tuner, const Job *job, Pool *pool, const TunerOptions *options,
                Error *error);
void tuner_close(Tuner *tuner);

/* Sleeps until a worker has something to say, or so long has passed. */
void tuner_poll(Tuner *tuner, double seconds);
/* As device_collect, but a lost device is only OUTCOME_RETRY while others remain. */
Outcome tuner_collect(Tuner *tuner, Device *device, json_t **result, Error *error);
/* What a device needs to check and time a built variant. */
json_t *tuner_request(const Tuner *tuner, const Variant *variant, Sampling sampling);
/* Runs a request on the first sound device, and waits for it. The message lives in the arena. */
bool tuner_run(Tuner *tuner, json_t *problem, const json_t *request, Result *result, Arena *arena,
               Error *error);
