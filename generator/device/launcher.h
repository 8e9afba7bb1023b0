/* A variant made ready to launch: its modules loaded, its limits checked, its arguments bound. */
#pragma once

#include "device/bench.h"

typedef struct {
    gs_call call;
    Bench *bench;
    const Plan *plan;
    Digest instance;
    void *modules[GS_MAX_STEPS];
    void *kernels[GS_MAX_STEPS]; /* what each step calls */
    void *given[GS_MAX_ARGUMENTS];
    gs_recipe recipe;
    gs_plan numbers;
    int refusal;     /* what the driver said to a launch */
    Overlay overlay; /* its owner sets this before it is opened */
} Launcher;

/* A variant that cannot launch sets the result's status; an error is a fault of the script or of
 * the device. Reserve for every variant of a launch batch before opening any, since buffers may
 * move. */
bool launcher_reserve(Bench *bench, const Plan *plan, Result *result, Arena *arena, Error *error);
bool launcher_open(Launcher *launcher, Bench *bench, const Launch *launch, Result *result,
                   Arena *arena, Error *error);

/* Takes over the buffers from another variant, and runs the steps that prepare. */
int launcher_begin(Launcher *launcher);
/* Restores inouts, and spoils scratch. */
int launcher_reset(const Launcher *launcher);
/* Fills scratch, and launches the other steps. */
int launcher_run(Launcher *launcher, void *stream);
/* Gives an output that lies in an input's memory that input's contents. */
int launcher_overlay(const Launcher *launcher);
