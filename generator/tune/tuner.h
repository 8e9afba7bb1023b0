/* What all the sizes of one job share: the compile pool, the scheduler and the store. */
#pragma once

#include "store/store.h"
#include "tune/scheduler/scheduler.h"

typedef struct {
    DeviceChoice devices;
    const char *store;
    TimeLimits limits;
} TunerOptions;

/* Seconds on the wall clock, for --profile. */
typedef struct {
    double starting;
    double searching;
    double proposing; /* within searching, as is storing */
    double storing;
    double finals;
    double checking; /* within the finals */
} Profile;

typedef struct {
    const Job *job;
    Pool *pool;
    TunerOptions options;
    Scheduler scheduler;
    const Hardware *hardware;
    const char *compiler; /* its name and version */
    Store *store;
    Profile profile;
    Pairs python_files; /* digests of what the reference has read so far */
    bool proven;        /* that the script can be recorded, which is done once */
    bool types_checked; /* of the kernels' parameters, likewise */
    Arena arena;
} Tuner;

/* Close it even if this fails. */
bool tuner_open(Tuner *tuner, const Job *job, Pool *pool, const TunerOptions *options,
                Error *error);
void tuner_close(Tuner *tuner);

/* Feeds all workers, sleeps until one answers or so long has passed, and takes in the answers. */
bool tuner_step(Tuner *tuner, double seconds, Error *error);
/* Runs tasks in order on the lead device, and waits. A variant that is not built is built first. */
bool tuner_run(Tuner *tuner, Task *tasks, size_t count, Error *error);

static inline Place tuner_place(const Tuner *tuner, Size size) {
    return (Place){size, &tuner->hardware->facts, tuner->job->compiler};
}

static inline Device *tuner_lead_device(Tuner *tuner) {
    return scheduler_lead(&tuner->scheduler);
}
