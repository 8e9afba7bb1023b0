/* A variant made ready to launch: its modules loaded, its scratch allocated, its limits checked. */
#pragma once

#include "device/bench.h"

typedef struct {
    Bench *bench;
    const Plan *plan;
    void *modules[GS_MAX_STEPS];
    void *kernels[GS_MAX_STEPS];
    Guarded scratch[GS_MAX_ARGUMENTS];
    void *given[GS_MAX_ARGUMENTS];
    gs_recipe recipe;
    gs_plan numbers;
    gs_call call;
    size_t first_region; /* of those that it added to the watch */
    int refusal;         /* what the driver said to a launch */
} Launcher;

/* A variant that cannot launch sets the result's status; an error is a fault of the script or of
 * the device. Close the launcher either way, and before the arena. */
bool launcher_open(Launcher *launcher, Bench *bench, const Runnable *runnable, Result *result,
                   Arena *arena, Error *error);
void launcher_close(Launcher *launcher);
/* Restores inouts, and spoils scratch. */
int launcher_reset(const Launcher *launcher);
/* Fills scratch, and launches every step. */
int launcher_run(Launcher *launcher);
