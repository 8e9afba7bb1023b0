/* A variant made ready to launch: its modules loaded, its limits checked, its arguments bound. */
#pragma once

#include "device/bench.h"

typedef struct {
    gs_call call; /* first, so that a step's runner can get back here */
    Bench *bench;
    const Plan *plan;
    Digest instance;
    void *modules[GS_MAX_STEPS];
    void *kernels[GS_MAX_STEPS]; /* what each step calls */
    void *given[GS_MAX_ARGUMENTS];
    gs_recipe recipe;
    gs_plan numbers;
    int refusal;    /* what the driver or a launcher said to a launch */
    double host_ms; /* that its launchers took in the last run */
    bool prepares_each_time;
    Overlay overlay; /* its owner sets this before it is opened */
} Executor;

/* A variant that cannot launch sets the result's status; an error is a fault of the script or of
 * the device. Reserve for every variant of a launch batch before opening any, since buffers may
 * move. */
bool executor_reserve(Bench *bench, const Plan *plan, Result *result, Arena *arena, Error *error);
bool executor_open(Executor *executor, Bench *bench, const Launch *launch, Result *result,
                   Arena *arena, Error *error);

/* For the runners of steps. The first loads a step's unit, unless an earlier step has. */
bool executor_load(Executor *executor, const Step *step, const Image *image, Error *error);
void executor_bind(Executor *executor, Result *result, Arena *arena);

/* Takes over the buffers from another variant, and runs the steps that prepare. */
int executor_begin(Executor *executor);
/* Restores inouts, and spoils scratch. */
int executor_reset(const Executor *executor);
/* Fills scratch, and launches the other steps. */
int executor_run(Executor *executor, void *stream);
/* Why the last launch was refused. */
const char *executor_refusal(const Executor *executor);
/* Gives an output that lies in an input's memory that input's contents. */
int executor_overlay(const Executor *executor);
