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
} RigOptions;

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

    bool alone;   /* because a flight that it was in died, and no one variant could be blamed */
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
    RigOptions options;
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

    struct Loading *loading; /* during rig_load */
    Task *queue;
    Task *finished;
    int64_t tickets;
    double usual_ms; /* that a task takes; 0 until one has run */
    bool proven;     /* that the script can be recorded, which is done once */
    bool warned;
    bool types_checked; /* of the kernels' parameters, which is done once */
} Rig;

/* Close it even if this fails. */
bool rig_open(Rig *rig, const Job *job, Pool *pool, const RigOptions *options, Error *error);
/* Lets the devices start on their slow way out. Only rig_close may follow. */
void rig_dismiss(Rig *rig);
void rig_close(Rig *rig);

void rig_submit(Rig *rig, Task *task);
/* The same, ahead of the others. */
void rig_submit_first(Rig *rig, Task *task);
/* False if a device has it already. */
bool rig_withdraw(Rig *rig, const Task *task);
/* Feeds the workers, sleeps until one answers or so long has passed, and takes in the answers. */
bool rig_step(Rig *rig, double seconds, Error *error);
/* The earliest task to have finished that has not been taken yet, or NULL. */
Task *rig_take(Rig *rig);
/* The device that runs tasks whose times must be compared closely. */
Device *rig_first_device(Rig *rig);
/* Loads a problem on that device, with no task queued, and gives the worker's reply. If the
 * reference fails, the worker is replaced, so the rig can go on. */
bool rig_load(Rig *rig, const Problem *problem, Reply *reply, Arena *arena, Error *error);
/* Forgets the problem and every task. */
void rig_clear(Rig *rig);
