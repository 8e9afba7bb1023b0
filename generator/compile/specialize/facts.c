#include "compile/specialize/facts.h"

#include "compile/specialize/kernel.h"
#include "compile/specialize/review.h"

#include <string.h>

enum { THREADS_ON_AN_SM = 2048, BLOCKS_ON_AN_SM = 32 }; /* on the largest; ptxas ignores too many */

typedef struct {
    const Planned *planned;
    const Step *step;
    const Review *review;
    KernelFacts *facts;
} Deduction;

/* Each adds the facts of one form of its kind. It gives what stands in the way, or NULL. */
typedef const char *Deduce(const Deduction *self, size_t form);

static const Argument *argument_for(const Deduction *self, const Plan *plan,
                                    const ParameterFacts *parameter) {
    return &plan->arguments
                .items[self->step->arguments.items[POSITION(parameter, self->facts->parameters)]];
}

static const ParameterReview *review_for(const Deduction *self, const ParameterFacts *parameter) {
    return &self->review->parameters.items[POSITION(parameter, self->facts->parameters)];
}

static const char *deduce_block(const Deduction *self, size_t form) {
    gs_shape shape = step_shape(self->step);
    int64_t threads = GREATER(shape.block[0] * shape.block[1] * shape.block[2], 1);
    memcpy(self->facts->block, shape.block, sizeof shape.block);
    self->facts->least_blocks = form == BLOCK_PACKED
                                    ? LESSER(THREADS_ON_AN_SM / threads, BLOCKS_ON_AN_SM)
                                    : form == BLOCK_ROOMY;
    return NULL;
}

/* The values that a recorded number can have in a domain. False if nothing is known. */
static bool span_of(const Expression *expression, Domain domain, Span *span) {
    const Expression *operands = expression->operands.items;
    Span right;
    if (expression->op == OP_NUMBER || expression->op == OP_SIZE) {
        *span = expression->op == OP_SIZE
                    ? domain.items[operands->number]
                    : (Span){expression->number, expression->number, expression->number};
        return span->first >= 0 && span->last > 0;
    }
    if (expression->op == OP_CONVERT)
        return span_of(operands, domain, span);
    return expression->op == OP_MULTIPLY && span_of(&operands[0], domain, span) &&
           span_of(&operands[1], domain, &right) &&
           !__builtin_mul_overflow(span->last, right.last, &span->last) &&
           !__builtin_mul_overflow(span->first, right.first, &span->first) &&
           !__builtin_mul_overflow(span->multiple, right.multiple, &span->multiple);
}

static void deduce_range(const Deduction *self, ParameterFacts *parameter) {
    const Argument *argument = argument_for(self, self->planned->record, parameter);
    Span span;
    if (argument->fill.low.op == OP_NUMBER) {
        *parameter = (ParameterFacts){.is_known = true, .value = argument->fill.low.number};
    } else if (span_of(&argument->fill.low, self->planned->job->domain, &span)) {
        parameter->value = span.first;
        parameter->bits = (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)span.last)) &
                          -(span.multiple & -span.multiple);
    }
}

/* The library refuses any other value of a scalar that the script fixes. */
static const char *deduce_sizes(const Deduction *self, size_t form) {
    gs_shape shape = step_shape(self->step);
    if (form == SIZES_EXACT && shape.grid[0] && shape.grid[1] && shape.grid[2])
        memcpy(self->facts->grid, shape.grid, sizeof shape.grid);
    EACH(parameter, self->facts->parameters) {
        const Argument *argument = argument_for(self, self->planned->plain, parameter);
        bool is_decided = argument->kind == GS_DERIVED ||
                          (argument->kind == GS_SCALAR && argument->checking.fixed);
        if (!is_decided || gs_is_real(argument->type) || argument->checking.reinterpret ||
            !review_for(self, parameter)->is_copied)
            continue;
        if (form == SIZES_EXACT)
            *parameter = (ParameterFacts){.is_known = true, .value = argument->fill.low.number};
        else if (self->planned->record)
            deduce_range(self, parameter);
    }
    return NULL;
}

static size_t count_ways_in(const Plan *plan, Positions given, const Argument *buffer) {
    size_t ways = 0;
    EACH(position, given)
        ways += (&plan->arguments.items[*position] == buffer) +
                count_ways_in(plan, plan->arguments.items[*position].parts, buffer);
    return ways;
}

static bool may_share_memory(const Plan *plan, const Argument *buffer) {
    EACH(other, plan->arguments)
        if (strings_find(other->checking.in_place, buffer->name) >= 0)
            return true;
    return buffer->checking.in_place.count > 0;
}

/* The library refuses a call in which a written buffer overlaps another, but for `in_place`, and
 * one whose pointer is not aligned as the script says. */
static const char *deduce_restrict(const Deduction *self, size_t form) {
    const Plan *plan = self->planned->plain;
    Arena *arena = self->planned->arena;
    Strings reasons = {0};
    if (self->review->runs_early || self->step->dependent)
        return self->review->runs_early
                   ? self->review->runs_early
                   : "the launch is `dependent`, so its inputs may still be written";
    EACH(parameter, self->facts->parameters) {
        const Argument *argument = argument_for(self, plan, parameter);
        const ParameterReview *written = review_for(self, parameter);
        if (!argument_is(argument, GS_IN_MEMORY) || !written->is_pointer)
            continue;
        const char *obstacle =
            may_share_memory(plan, argument) ? "`in_place` lets it overlap another"
            : count_ways_in(plan, self->step->arguments, argument) > 1
                ? "the kernel is given it twice"
            : argument->kind == GS_INPUT || written->points_to_const ? NULL
                                                                     : self->review->talks;
        parameter->is_restricted = !obstacle;
        parameter->align = form == RESTRICT_ALIGNED && written->is_copied && argument->count.number
                               ? argument->align
                               : 0;
        if (obstacle)
            strings_add(&reasons, arena,
                        arena_format(arena, "not on '%s', because %s", argument->name, obstacle));
    }
    return reasons.count ? text_join(arena, reasons, "; ") : NULL;
}

static const char *deduce_coarsen(const Deduction *self, size_t form) {
    const SpecialForm *own = special_form(SPECIAL_COARSEN, form);
    const Step *step = self->step;
    const Plan *plan = self->planned->plain;
    const Expression *recorded =
        self->planned->record
            ? &self->planned->record->steps.items[POSITION(step, plan->steps)].grid[own->axis]
            : &step->grid[own->axis];
    const char *obstacle =
        step->cooperative ? "the launch is cooperative, so its blocks may wait for each other"
        : !expression_is(step->cluster, 0) ? "its blocks are launched in clusters"
        : step->dependent                  ? "the launch is `dependent`"
        : plan->arguments.count + plan->steps.count > GS_MAX_ARGUMENTS
            ? "it can take no more arguments"
            : self->review->needs_own_block;
    if (obstacle || expression_is(recorded, 1))
        return obstacle;
    self->facts->coarsen = own->factor;
    self->facts->axis = own->axis;
    self->facts->has_shared = self->review->has_shared;
    return NULL;
}

static const char *deduce_unroll(const Deduction *self, size_t form) {
    self->facts->unroll = self->review->has_loops ? special_form(SPECIAL_UNROLL, form)->factor : 0;
    return NULL;
}

static Deduce *const deducers[SPECIAL_KINDS] = {
    [SPECIAL_BLOCK] = deduce_block,       [SPECIAL_SIZES] = deduce_sizes,
    [SPECIAL_RESTRICT] = deduce_restrict, [SPECIAL_COARSEN] = deduce_coarsen,
    [SPECIAL_UNROLL] = deduce_unroll,
};

/* A step that prepares is not timed, so nothing could show that it gains. */
bool facts_of_step(const Planned *planned, const Step *step, Specialization special,
                   KernelFacts *facts, const char **reason, Error *error) {
    const char *kernel = step_name(planned->plain, step);
    static const Review of_launcher = {"it is a launcher"};
    const Review *review =
        step->kind == STEP_LAUNCHER
            ? &of_launcher
            : review_kernel(planned->job, &planned->plain->units.items[step->unit], kernel, error);
    size_t count = step->arguments.count;
    *facts = (KernelFacts){
        kernel_base_name(kernel, planned->arena),
        .parameters = {arena_new(planned->arena, count + 1, sizeof(ParameterFacts)), count}};
    if (!review || step->prepares)
        return review != NULL;
    const char *unreadable = review->unreadable || review->parameters.count == count
                                 ? review->unreadable
                                 : "a macro or a pack hides its parameters";
    facts->keeps_indices = review->has_local_functions;
    for (SpecialKind kind = 0; kind < SPECIAL_KINDS; kind++) {
        const char *obstacle =
            !special.form[kind] ? NULL
            : unreadable
                ? unreadable
                : deducers[kind](&(Deduction){planned, step, review, facts}, special.form[kind]);
        if (obstacle && reason)
            *reason = obstacle;
    }
    return true;
}

bool facts_are_any(const KernelFacts *facts) {
    EACH(parameter, facts->parameters)
        if (parameter->is_restricted || parameter->is_known || parameter->align || parameter->bits)
            return true;
    return facts->block[0] || facts->grid[0] || facts->coarsen || facts->unroll;
}

void facts_keep_common(KernelFacts *facts, const KernelFacts *other) {
    if (memcmp(facts->block, other->block, sizeof facts->block) != 0) {
        memset(facts->block, 0, sizeof facts->block);
        facts->least_blocks = 0;
    }
    if (memcmp(facts->grid, other->grid, sizeof facts->grid) != 0)
        memset(facts->grid, 0, sizeof facts->grid);
    facts->coarsen = facts->coarsen == other->coarsen ? facts->coarsen : 0;
    facts->unroll = facts->unroll == other->unroll ? facts->unroll : 0;
    facts->has_shared |= other->has_shared;
    EACH(own, facts->parameters) {
        size_t i = POSITION(own, facts->parameters);
        if (i >= other->parameters.count ||
            !typed_equal(&as_parameter_facts, own, &other->parameters.items[i]))
            *own = (ParameterFacts){0};
    }
}
