/* A variant made ready to launch: its modules loaded, its scratch allocated, its limits checked. */
#pragma once

#include "device/bench.h"

typedef struct {
    Bench *bench;
    Plan plan;
    void *modules[GS_MAX_STEPS];
    void *kernels[GS_MAX_STEPS];
    Guarded scratch[GS_MAX_ARGUMENTS];
    void *parameters[GS_MAX_STEPS][GS_MAX_ARGUMENTS];
    size_t first_region; /* of those that it added to the watch */
    int refusal;         /* what the driver said to a launch */
} Launcher;

/* `variant` is {plan, binaries}. One that cannot launch sets the result's status; an error is a
 * fault of the script or of the device. Close the launcher either way. */
bool launcher_open(Launcher *launcher, Bench *bench, const json_t *variant, Result *result,
                   Arena *arena, Error *error);
void launcher_close(Launcher *launcher);
/* Restoring inouts is its reset; filling scratch and launching every step is its run. */
gs_work launcher_work(Launcher *launcher);
