/* A launch plan: all that one configuration does at one size.
 *
 * The script writes a plan as JSON, and in that form it is hashed, sent to workers and emitted:
 *
 *   units      what to compile; see compile/compiler.h
 *   arguments  name, role, type, count, fill, align, rel, abs, fields, inline
 *   steps      unit, kernel, grid, block, cluster, shared, cooperative, arguments
 *
 * In a recorded plan, a C expression stands for each number that depends on the size or the GPU.
 * The types below are a view of a plain plan, and borrow its strings. */
#pragma once

#include "model/result.h"
#include "runtime/arch.h"
#include "runtime/fill.h"
#include "runtime/launch.h"

enum { MAX_VALUE_BYTES = 512 };

typedef enum {
    ROLE_INPUT,
    ROLE_OUTPUT,
    ROLE_INOUT,
    ROLE_CONSTANT,
    ROLE_SCRATCH,
    ROLE_SCALAR,
    ROLE_DERIVED,
    ROLE_STRUCT
} Role;

typedef struct {
    const char *name;
    Role role;
    gs_type type;
    size_t count;
    size_t bytes; /* of the buffer, or of the value */
    size_t align;
    gs_fill fill;
    const json_t *source; /* for GS_FILL_DATA: see job_data_path */
    gs_tolerance tolerance;
    _Alignas(8) unsigned char value[MAX_VALUE_BYTES]; /* of one that is passed by value */
} Argument;

typedef struct {
    size_t unit;
    size_t kernel; /* among the unit's kernels */
    const char *name;
    gs_shape shape;
    size_t arguments[GS_MAX_ARGUMENTS];
    size_t argument_count;
} Step;

typedef struct {
    Argument arguments[GS_MAX_ARGUMENTS];
    size_t argument_count;
    Step steps[GS_MAX_STEPS];
    size_t step_count;
} Plan;

void plan_from_json(Plan *plan, const json_t *object);
/* Sets the result's block_x, block_y, threads and blocks. */
void plan_note_shape(const Plan *plan, Result *result);
gs_fill fill_from_json(const json_t *fill);
gs_type type_from_name(const char *name);
/* 90 for "sm_90" or "sm_90a"; 0 for "host". */
int arch_number(const char *arch);
gs_fit arch_fit(const char *built, const char *present);
Role role_of(const json_t *argument);

/* Has contents that are the same for every configuration. */
static inline bool role_is_data(Role role) {
    return role <= ROLE_CONSTANT;
}

static inline bool role_is_checked(Role role) {
    return role == ROLE_OUTPUT || role == ROLE_INOUT;
}

static inline bool role_is_value(Role role) {
    return role >= ROLE_SCALAR;
}

/* nvcc expands no macro in `#pragma unroll`, as NVRTC does. This gives a C++ constant to stand
 * behind each whole-number macro of a unit that such a line of `text` names. */
char *unit_pragma_constants(Arena *arena, const json_t *unit, const char *text);

/* The arguments that no configuration may change: all but scratch and derived ones. */
json_t *plan_fixed_arguments(const json_t *plan);
