/* The kinds of step. Each is a row of STEP_KINDS in model/plan.h, and a file in device/steps that
 * defines `step_NAME`. */
#pragma once

#include "device/executor.h"

typedef struct {
    /* Loads what the step calls into `executor->kernels`. A step that cannot run sets the result's
     * status; an error is a fault of the script or of the device. */
    bool (*open)(Executor *executor, size_t step, const Image *image, Result *result, Arena *arena,
                 Error *error);
    int (*enqueue)(const gs_call *call, int step, void *stream);
} StepRunner;

#define STEP_DECLARATION(symbol, name) extern const StepRunner step_##name;
STEP_KINDS(STEP_DECLARATION)
