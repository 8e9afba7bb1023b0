/* Takes tasks, runs them on the devices, and gives them back with their results. It replaces a
 * worker that dies, tells a faulty card from a faulty variant, and scales the times of slow cards.
 */
#pragma once

#include "compile/variant.h"
#include "tune/scheduler/cards.h"

typedef struct {
    const char *kind; /* "cuda" or "host" */
    int ordinals[MAX_DEVICES];
    size_t count;
} DeviceChoice;

/* Its owner keeps it in place until it comes back. */
typedef struct Task {
    Variant *variant;  /* built; its arena gets the result's message. NULL only loads the problem */
    Sampling sampling; /* which the owner may change while it waits */
    const Problem *problem;
    Digest instance; /* as in a Launch */
    bool on_lead;    /* on the one device whose times are compared closely */
    /* What it found: */
    Result result;
    double reference_ms; /* these two are of its problem */
    ProblemFacts facts;
    /* For the scheduler: */
    struct {
        struct Task *next;
        const Device *device;  /* NULL while it waits */
        const Device *shunned; /* it crashed there, and there was no witness to ask */
        int64_t ticket;
        int attempts;
        bool alone;   /* because a launch batch that it was in died, and none could be blamed */
        bool is_held; /* its crash stands only if the card then passes the witness */
    } own;
} Task;

typedef struct {
    Device devices[MAX_DEVICES];
    size_t device_count;
    Cards cards;
    Task *queue;
    Task *finished;
    int64_t tickets;
    double usual_ms; /* that a task takes; 0 until one has run */
    bool warned;
} Scheduler;

/* Starts a worker like `pattern` for each device. Close the scheduler even if this fails. */
bool scheduler_open(Scheduler *scheduler, const DeviceChoice *choice, Device pattern, Error *error);
/* Waits until each has described itself. They must be of one model. */
bool scheduler_greet(Scheduler *scheduler, Error *error);
/* Lets the devices start on their slow way out. Only scheduler_close may follow. */
void scheduler_dismiss(Scheduler *scheduler);
void scheduler_close(Scheduler *scheduler);

void scheduler_submit(Scheduler *scheduler, Task *task);
/* The same, ahead of the others. */
void scheduler_submit_first(Scheduler *scheduler, Task *task);
/* False if a device has it already. */
bool scheduler_withdraw(Scheduler *scheduler, const Task *task);
/* Has the idle devices load a problem that no task has asked for yet. */
void scheduler_preload(Scheduler *scheduler, const Problem *problem);

/* Feeds the devices, sleeps until one of them or of the other workers answers or so long has
 * passed, and takes in the devices' answers. It fails if a problem cannot be loaded, after which
 * it can be used again, or if no device is left. */
bool scheduler_step(Scheduler *scheduler, Workers others, double seconds, Error *error);
/* The earliest task to have finished that has not been taken yet, or NULL. */
Task *scheduler_take(Scheduler *scheduler);
/* Forgets every task, and the cards' speeds, which hold for one search. */
void scheduler_clear(Scheduler *scheduler);

Device *scheduler_lead(Scheduler *scheduler);
