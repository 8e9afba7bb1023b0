/* A plan: all that one configuration does at one size. A recorded plan has expressions of the size
 * and the GPU for its numbers, and so covers every size that it accepts. */
#pragma once

#include "model/argument.h"
#include "model/domain.h"
#include "model/result.h"
#include "model/unit.h"
#include "runtime/launch.h"

/* What a step calls. device/steps.h says how each kind is loaded and run. */
#define STEP_KINDS(X) X(STEP_KERNEL, kernel) X(STEP_FUNCTION, function) X(STEP_LAUNCHER, launcher)
#define STEP_SYMBOL(symbol, name) symbol,
typedef enum { STEP_KINDS(STEP_SYMBOL) } StepKind;

typedef struct {
    StepKind kind;
    size_t unit;
    size_t kernel; /* among the unit's kernels */
    Expression grid[3];
    Expression block[3];
    Expression cluster[3]; /* all 0 for none */
    Expression shared;
    bool cooperative;
    bool dependent;
    bool prepares; /* what later launches may use again, so it is not timed */
    Positions arguments;
} Step;

typedef LIST(Step) Steps;

typedef struct {
    Units units;
    Arguments arguments;
    Steps steps;
    const Expression *accepts; /* only a recorded plan has this condition */
} Plan;

/* A plain plan, with an image for each of its units: what a device runs. */
typedef struct {
    Plan plan;
    Images images;
} Runnable;

typedef LIST(Fill) Fills;

/* The files that hold what a program had in one buffer, before a launch and after. Each may be
 * NULL. */
typedef struct {
    const char *before;
    const char *after;
} CapturedBuffer;

/* One for each argument, or none. */
typedef LIST(CapturedBuffer) CapturedBuffers;

/* How a size's inputs and right outputs are made. It has one of `call`, `plan` and `expected`. */
typedef struct {
    const Function *init;
    const Function *call;
    const Plan *plan;         /* of a reference kernel, or of the baseline */
    Fills expected;           /* for each argument; none for what is not checked */
    LIST(Function) judges;    /* of the arguments that have one, in order */
    const Function *verify;   /* for the executable alone */
    const Function *rival;    /* for the finals alone */
    CapturedBuffers captured; /* no lock entry depends on these */
} Reference;

extern const Schema as_units, as_arguments, as_steps, as_plan, as_runnable, as_captured_buffers,
    as_reference;

/* These need a plain plan. */
gs_shape step_shape(const Step *step);
/* The first step that is timed. */
const Step *plan_main_step(const Plan *plan);
bool plan_has_launcher(const Plan *plan);
/* Whether a preparing step is given this scratch buffer. */
bool plan_prepares(const Plan *plan, size_t position);
/* Sets the result's block_x, block_y, threads and blocks. */
void plan_note_shape(const Plan *plan, Result *result);

/* The kernel or the launcher, as the script names it. */
static inline const char *step_name(const Plan *plan, const Step *step) {
    return plan->units.items[step->unit].kernels.items[step->kernel];
}

/* Whether a kernel's parameter of so many bytes, or so many parameters, match the arguments. */
bool step_fits_parameter(const Plan *plan, const Step *step, size_t position, size_t bytes,
                         Error *error);
bool step_fits_count(const Plan *plan, const Step *step, size_t count, Error *error);
/* The architecture that one of its units requires, or NULL. */
const char *plan_required_arch(const Plan *plan);
/* Fails, with an error of this kind, if that is one which the GPU cannot run. */
bool plan_check_arch(const Plan *plan, const Gpu *gpu, ErrorKind kind, Error *error);

/* Whether any output or inout has an element. */
bool plan_writes(const Plan *plan);
/* Of all its arguments together. */
double plan_bytes(const Plan *plan);
/* Whether it is directly a field of an assembled struct. */
bool plan_has_field(const Plan *plan, size_t position);
/* The job's arguments come before any that a step lists for itself. */
Arguments plan_own_arguments(const Plan *plan);
