/* The machinery that all sizes of a command share: compile workers, devices and the store. Every
 * variant that runs, in a search or in the finals, goes through its queue of tasks. */
#pragma once

#include "compile/variant.h"
#include "store/store.h"
#include "tune/cards.h"

typedef struct {
    const char *kind; /* "cuda" or "host" */
    int ordinals[MAX_DEVICES];
    size_t count;
} DeviceChoice;

typedef struct {
    DeviceChoice devices;
    const char *store;
    TimeLimits limits;
    bool nvcc;
} SchedulerOptions;

/* Seconds on the wall clock, for --profile. */
typedef struct {
    double starting;
    double searching;
    double proposing; /* within searching, as is storing */
    double storing;
    double finals;
    double checking; /* within the finals */
} Profile;

/* A built variant to check and time. Its owner keeps it in place until it comes back. */
typedef struct Task {
    Variant *variant; /* whose arena will hold the result's message */
    Sampling sampling;
    const Problem *problem;
    const Image *call; /* if not NULL, it stands in for the variant's kernels */
    Digest instance;   /* as in an Order */

    bool alone; /* because a launch batch that it was in died, and no one variant could be blamed */
    bool is_held; /* its crash stands only if the card then passes the witness */
    int attempts;
    Result result;
    struct Task *next;
    const Device *device;  /* NULL while it waits */
    const Device *shunned; /* it crashed there, and there was no witness to ask */
    int64_t ticket;
} Task;

typedef struct {
    const Job *job;
    Pool *pool;
    SchedulerOptions options;
    Device devices[MAX_DEVICES];
    size_t device_count;
    Cards cards;
    const Hardware *hardware;
    Target target;
    const char *compiler; /* its version */
    Store *store;
    Profile profile;
    Pairs python_files; /* digests of what the reference has read so far */
    Arena arena;

    /* The tasks' owner sets these. */
    const Problem *problem; /* for an idle device to load before any task asks for it */
    bool one_device;        /* so that times can be compared closely */
    double rival_ms;
    double cutoff_ms;

    struct Loading *loading; /* during scheduler_load */
    Task *queue;
    Task *finished;
    int64_t tickets;
    double usual_ms; /* that a task takes; 0 until one has run */
    bool proven;     /* that the script can be recorded, which is done once */
    bool warned;
    bool types_checked; /* of the kernels' parameters, which is done once */
} Scheduler;

/* Close it even if this fails. */
bool scheduler_open(Scheduler *scheduler, const Job *job, Pool *pool,
                    const SchedulerOptions *options, Error *error);
/* Lets the devices start on their slow way out. Only scheduler_close may follow. */
void scheduler_dismiss(Scheduler *scheduler);
void scheduler_close(Scheduler *scheduler);

void scheduler_submit(Scheduler *scheduler, Task *task);
/* The same, ahead of the others. */
void scheduler_submit_first(Scheduler *scheduler, Task *task);
/* False if a device has it already. */
bool scheduler_withdraw(Scheduler *scheduler, const Task *task);
/* Feeds the workers, sleeps until one answers or so long has passed, and takes in the answers. */
bool scheduler_step(Scheduler *scheduler, double seconds, Error *error);
/* The earliest task to have finished that has not been taken yet, or NULL. */
Task *scheduler_take(Scheduler *scheduler);
/* The device that runs tasks whose times must be compared closely. */
Device *scheduler_first_device(Scheduler *scheduler);
/* Loads a problem on that device, with no task queued, and gives the worker's reply. If the
 * reference fails, the worker is replaced, so the scheduler can go on. */
bool scheduler_load(Scheduler *scheduler, const Problem *problem, Reply *reply, Arena *arena,
                    Error *error);
/* Forgets the problem and every task. */
void scheduler_clear(Scheduler *scheduler);
