#include "model/plan.h"

static const Schema as_extents = {FORM_ARRAY, 3 * sizeof(Expression), .item = &as_expression};

#define STEP_NAME(symbol, name) #name,
static const Schema as_step_kind = CHOICE(((const char *const[]){STEP_KINDS(STEP_NAME) NULL}));

static const Schema as_step = RECORD(Step,
    FIELD(Step, kind, &as_step_kind, OPTIONAL),
    FIELD(Step, unit, &as_integer),
    FIELD(Step, kernel, &as_integer),
    FIELD(Step, grid, &as_extents),
    FIELD(Step, block, &as_extents),
    FIELD(Step, cluster, &as_extents),
    FIELD(Step, shared, &as_expression),
    FIELD(Step, cooperative, &as_flag),
    FIELD(Step, dependent, &as_flag, OPTIONAL),
    FIELD(Step, prepares, &as_flag, OPTIONAL),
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

static const Schema as_captured_buffer =
    RECORD(CapturedBuffer,
    FIELD(CapturedBuffer, before, &as_text, OPTIONAL),
    FIELD(CapturedBuffer, after, &as_text, OPTIONAL));

const Schema as_captured_buffers = {FORM_LIST, sizeof(CapturedBuffers),
                                    .item = &as_captured_buffer};

const Schema as_reference = RECORD(Reference,
    FIELD(Reference, init, POINTER_TO(&as_function), OPTIONAL),
    FIELD(Reference, call, POINTER_TO(&as_function), OPTIONAL),
    FIELD(Reference, plan, POINTER_TO(&as_plan), OPTIONAL),
    FIELD(Reference, expected, LIST_OF(&as_fill), OPTIONAL),
    FIELD(Reference, judges, LIST_OF(&as_function), OPTIONAL),
    FIELD(Reference, verify, POINTER_TO(&as_function), OPTIONAL),
    FIELD(Reference, rival, POINTER_TO(&as_function), OPTIONAL),
    FIELD(Reference, captured, &as_captured_buffers, OPTIONAL));

gs_shape step_shape(const Step *step) {
    gs_shape shape = {.shared = step->shared.number,
                      .cooperative = step->cooperative,
                      .dependent = step->dependent};
    for (size_t axis = 0; axis < 3; axis++) {
        shape.grid[axis] = step->grid[axis].number;
        shape.block[axis] = step->block[axis].number;
        shape.cluster[axis] = step->cluster[axis].number;
    }
    return shape;
}

const Step *plan_main_step(const Plan *plan) {
    const Step *step = plan->steps.items;
    while (step->prepares)
        step++;
    return step;
}

bool plan_has_launcher(const Plan *plan) {
    EACH(step, plan->steps)
        if (step->kind == STEP_LAUNCHER)
            return true;
    return false;
}

static bool is_or_holds(const Plan *plan, size_t whole, size_t position) {
    EACH(part, plan->arguments.items[whole].parts)
        if (is_or_holds(plan, *part, position))
            return true;
    return whole == position;
}

bool plan_prepares(const Plan *plan, size_t position) {
    EACH(step, plan->steps)
        EACH(given, step->arguments)
            if (step->prepares && is_or_holds(plan, *given, position))
                return plan->arguments.items[position].kind == GS_SCRATCH;
    return false;
}

void plan_note_shape(const Plan *plan, Result *result) {
    gs_shape shape = step_shape(plan_main_step(plan));
    if (plan_main_step(plan)->kind == STEP_LAUNCHER)
        return;
    result->block_x = (double)shape.block[0];
    result->block_y = (double)shape.block[1];
    result->threads = result->block_x * result->block_y * (double)shape.block[2];
    result->blocks = (double)shape.grid[0] * (double)shape.grid[1] * (double)shape.grid[2];
}

bool plan_writes(const Plan *plan) {
    EACH(argument, plan->arguments)
        if (argument_is(argument, GS_CHECKED) && argument->count.number > 0)
            return true;
    return false;
}

double plan_bytes(const Plan *plan) {
    double bytes = 0;
    EACH(argument, plan->arguments)
        bytes += (double)argument_bytes(argument);
    return bytes;
}

Arguments plan_own_arguments(const Plan *plan) {
    Arguments own = plan->arguments;
    while (own.count && own.items[own.count - 1].in_step)
        own.count--;
    return own;
}

bool step_fits_parameter(const Plan *plan, const Step *step, size_t position, size_t bytes,
                         Error *error) {
    const Argument *argument = &plan->arguments.items[step->arguments.items[position]];
    size_t given =
        argument_is(argument, GS_BY_VALUE) ? argument_bytes(argument) : sizeof(gs_address);
    return given == bytes ||
           fail(error, ERROR_INPUT,
                "parameter %zu of %s takes %zu bytes, but the argument '%s' has %zu; make `args` "
                "match the kernel",
                position + 1, step_name(plan, step), bytes, argument->name, given);
}

bool step_fits_count(const Plan *plan, const Step *step, size_t count, Error *error) {
    bool takes_stream = step->kind == STEP_LAUNCHER;
    return count == step->arguments.count + takes_stream ||
           fail(error, ERROR_INPUT,
                "%s takes %zu parameters, but is given %zu arguments%s; make `args` match the %s",
                step_name(plan, step), count, step->arguments.count,
                takes_stream ? " and then a cudaStream_t" : "", as_step_kind.names[step->kind]);
}

bool plan_has_field(const Plan *plan, size_t position) {
    EACH(argument, plan->arguments)
        EACH(part, argument->parts)
            if (argument->kind == GS_ASSEMBLY && *part == position)
                return true;
    return false;
}

const char *plan_required_arch(const Plan *plan) {
    EACH(unit, plan->units)
        if (unit->arch)
            return unit->arch;
    return NULL;
}

bool plan_check_arch(const Plan *plan, const Gpu *gpu, ErrorKind kind, Error *error) {
    EACH(unit, plan->units)
        if (unit->arch && !gpu_is_host(gpu) && arch_fit(unit->arch, gpu->arch) == GS_UNFIT)
            return fail(error, kind,
                        "the job needs %s, which %s cannot run; change `arch`, or use a GPU that "
                        "can run it",
                        unit->arch, gpu->arch);
    return true;
}
