#include "model/plan.h"

static const Schema as_extents = {FORM_ARRAY, 3 * sizeof(Expression), .item = &as_expression};

static const Schema as_step = RECORD(Step,
    FIELD(Step, unit, &as_integer),
    FIELD(Step, kernel, &as_integer),
    FIELD(Step, grid, &as_extents),
    FIELD(Step, block, &as_extents),
    FIELD(Step, cluster, &as_extents),
    FIELD(Step, shared, &as_expression),
    FIELD(Step, cooperative, &as_flag),
    FIELD(Step, arguments, LIST_OF(&as_integer)));

const Schema as_units = {FORM_LIST, sizeof(Units), .item = &as_unit};
const Schema as_arguments = {FORM_LIST, sizeof(Arguments), .item = &as_argument};
const Schema as_steps = {FORM_LIST, sizeof(Steps), .item = &as_step};

const Schema as_plan =
    RECORD(Plan,
           FIELD(Plan, units, &as_units),
           FIELD(Plan, arguments, &as_arguments),
           FIELD(Plan, steps, &as_steps),
           FIELD(Plan, accepts, POINTER_TO(&as_expression), OPTIONAL));

const Schema as_runnable =
    RECORD(Runnable,
           FIELD(Runnable, plan, &as_plan),
           FIELD(Runnable, images, LIST_OF(&as_image)));

static const Schema as_function =
    RECORD(Function,
           FIELD(Function, source, &as_text),
           FIELD(Function, name, &as_text));

const Schema as_reference =
    RECORD(Reference,
           FIELD(Reference, init, POINTER_TO(&as_function), OPTIONAL),
           FIELD(Reference, call, POINTER_TO(&as_function), OPTIONAL),
           FIELD(Reference, plan, POINTER_TO(&as_plan), OPTIONAL),
           FIELD(Reference, expected, LIST_OF(&as_fill), OPTIONAL),
           FIELD(Reference, verify, POINTER_TO(&as_function), OPTIONAL));

gs_shape step_shape(const Step *step) {
    gs_shape shape = {.shared = step->shared.number, .cooperative = step->cooperative};
    for (size_t axis = 0; axis < 3; axis++) {
        shape.grid[axis] = step->grid[axis].number;
        shape.block[axis] = step->block[axis].number;
        shape.cluster[axis] = step->cluster[axis].number;
    }
    return shape;
}

void plan_note_shape(const Plan *plan, Result *result) {
    gs_shape shape = step_shape(plan->steps.items);
    result->block_x = (double)shape.block[0];
    result->block_y = (double)shape.block[1];
    result->threads = result->block_x * result->block_y * (double)shape.block[2];
    result->blocks = (double)shape.grid[0] * (double)shape.grid[1] * (double)shape.grid[2];
}

Arguments plan_own_arguments(const Plan *plan) {
    Arguments own = plan->arguments;
    while (own.count && own.items[own.count - 1].in_step)
        own.count--;
    return own;
}
