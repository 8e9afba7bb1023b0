#include "compile/specialize/plan.h"

#include "compile/specialize/facts.h"

#include <string.h>

enum { FULL_WAVES = 16 }; /* blocks for each SM, below which fewer blocks may leave the GPU idle */

static void require(Expression *condition, Expression more, Arena *arena) {
    *condition = condition->op == OP_TRUTH ? more : EXPRESSION(arena, OP_ALL, *condition, more);
}

static void require_equal(Expression *condition, Expression recorded, int64_t value, Arena *arena) {
    if (recorded.op != OP_NUMBER)
        require(condition,
                EXPRESSION(arena, OP_EQUAL,
                           recorded.op == OP_CONVERT ? recorded.operands.items[0] : recorded,
                           {value}),
                arena);
}

static int64_t blocks_of(const Step *step) {
    gs_shape shape = step_shape(step);
    return shape.grid[0] * shape.grid[1] * shape.grid[2];
}

/* A coarsened variant was measured with the GPU full, and is left to sizes that fill it too. */
static void require_enough_blocks(Expression *condition, const Step *step, const Step *home,
                                  const KernelFacts *facts, const Gpu *gpu, Arena *arena) {
    int64_t least = LESSER(blocks_of(home), FULL_WAVES * facts->coarsen * gpu->sm_count);
    Expression blocks = step->grid[0];
    for (size_t axis = 1; axis < 3; axis++)
        if (!expression_is(&step->grid[axis], 1))
            blocks = EXPRESSION(arena, OP_MULTIPLY, blocks, step->grid[axis]);
    if (blocks.op != OP_NUMBER)
        require(condition, EXPRESSION(arena, OP_AT_MOST, {least}, blocks), arena);
}

bool specialize_covers(const Plan *home, const Plan *other, const Gpu *gpu) {
    if (!typed_equal(&as_units, &home->units, &other->units))
        return false;
    EACH(step, home->steps)
        EACH(facts, home->units.items[step->unit].facts)
            if (facts->coarsen && blocks_of(&other->steps.items[POSITION(step, home->steps)]) <
                                      LESSER(blocks_of(step), FULL_WAVES * gpu->sm_count))
                return false;
    return true;
}

static void require_facts(Expression *condition, const Plan *record, const Step *step,
                          const KernelFacts *facts, Arena *arena) {
    for (size_t axis = 0; axis < 3; axis++) {
        if (facts->block[0])
            require_equal(condition, step->block[axis], facts->block[axis], arena);
        if (facts->grid[0])
            require_equal(condition, step->grid[axis], facts->grid[axis], arena);
    }
    EACH(parameter, facts->parameters)
        if (parameter->is_known)
            require_equal(condition,
                          record->arguments
                              .items[step->arguments.items[POSITION(parameter, facts->parameters)]]
                              .fill.low,
                          parameter->value, arena);
}

/* Where the script's grid is not compiled in, the kernel gets its extent as one more argument. */
static void coarsen_step(Plan *plan, Step *step, const KernelFacts *facts, Arena *arena) {
    Expression *extent = &step->grid[facts->axis];
    if (!facts->grid[0]) {
        *LIST_ADD(arena, &step->arguments) = plan->arguments.count;
        *LIST_ADD(arena, &plan->arguments) =
            (Argument){FACTS_BLOCKS,   FACTS_BLOCKS, GS_DERIVED,
                       GS_U32,         {1},          .fill = {GS_FILL_NUMBER, *extent},
                       .in_step = true};
    }
    *extent = extent->op == OP_NUMBER
                  ? (Expression){(extent->number + facts->coarsen - 1) / facts->coarsen}
                  : EXPRESSION(arena, OP_CEIL_DIV, *extent, {facts->coarsen});
}

static KernelFacts *facts_for(const Unit *unit, const char *name) {
    EACH(facts, unit->facts)
        if (text_equal(facts->name, name))
            return facts;
    return NULL;
}

/* Steps that launch one kernel of one unit share its text, and so only the facts that both have. */
static bool add_facts(const Planned *planned, Specialization special, Plan *plan,
                      KernelFacts *of_steps, Error *error) {
    EACH(step, planned->plain->steps) {
        KernelFacts *own = &of_steps[POSITION(step, planned->plain->steps)];
        Unit *unit = &plan->units.items[step->unit];
        if (!facts_of_step(planned, step, special, own, NULL, error))
            return false;
        KernelFacts *known = facts_for(unit, own->name);
        if (known)
            facts_keep_common(known, own);
        else
            *LIST_ADD(planned->arena, &unit->facts) = *own;
    }
    EACH(step, plan->steps) {
        KernelFacts *own = &of_steps[POSITION(step, plan->steps)];
        const KernelFacts *common = facts_for(&plan->units.items[step->unit], own->name);
        *own = common ? *common : *own;
    }
    EACH(unit, plan->units) {
        KernelFactsList all = unit->facts;
        unit->facts = (KernelFactsList){0};
        EACH(facts, all)
            if (facts_are_any(facts))
                *LIST_ADD(planned->arena, &unit->facts) = *facts;
    }
    return true;
}

/* Only a domain says anything about the range of a size. */
static bool plan_both_ways(Planned *planned, const Config *config, Place place, Error *error) {
    Plan *plans = arena_new(planned->arena, 2, sizeof *plans);
    planned->plain = &plans[0];
    planned->record = planned->job->domain.count ? &plans[1] : NULL;
    return job_plan(planned->job, config, place, PLAN_PLAIN, &plans[0], planned->arena, error) &&
           (!planned->record ||
            job_plan(planned->job, config, place, PLAN_RECORDED, &plans[1], planned->arena, error));
}

bool specialize_plan(const Job *job, const Config *config, Place place, PlanMode mode, Plan *plan,
                     Arena *arena, Error *error) {
    Planned planned = {job, .arena = arena};
    KernelFacts facts[GS_MAX_STEPS] = {0};
    Expression condition = {1, OP_TRUTH};
    if (!job_plan(job, config, place, mode, plan, arena, error))
        return false;
    if (!specialization_is_any(config->special))
        return true;
    if (!plan_both_ways(&planned, config, place, error) ||
        !add_facts(&planned, config->special, plan, facts, error))
        return false;
    for (size_t i = 0; specialization_is_exact(config->special) && i < job->size_names.count; i++)
        require_equal(&condition, EXPRESSION(arena, OP_SIZE, {(int64_t)i}),
                      size_get(place.size, job->size_names.items[i]), arena);
    EACH(step, plan->steps) {
        size_t i = POSITION(step, plan->steps);
        require_facts(&condition, plan, step, &facts[i], arena);
        if (facts[i].coarsen && !facts[i].grid[0])
            require_enough_blocks(&condition, step, &planned.plain->steps.items[i], &facts[i],
                                  place.gpu, arena);
        if (facts[i].coarsen)
            coarsen_step(plan, step, &facts[i], arena);
    }
    if (plan->accepts && job_serves_more(job) && condition.op != OP_TRUTH) {
        Expression both = EXPRESSION(arena, OP_SELECT, condition, *plan->accepts, {0, OP_TRUTH});
        plan->accepts = arena_copy(arena, &both, sizeof both);
    }
    return true;
}

static bool add_options(const Planned *planned, const Step *step, SpecialKind kind,
                        SpecialForms *forms, Pairs *left_out, Error *error) {
    Arena *arena = planned->arena;
    const char *name = special_kinds.items[kind];
    const char *reason = NULL;
    for (size_t form = 1; form < special_form_count(kind); form++) {
        Specialization alone = {0};
        KernelFacts facts;
        alone.form[kind] = (uint16_t)form;
        if (!facts_of_step(planned, step, alone, &facts, &reason, error))
            return false;
        forms->of[kind] |= (unsigned)facts_are_any(&facts) << form;
    }
    const char *earlier = pairs_get(*left_out, name);
    const char *sentence =
        reason ? arena_format(arena, "in %s, %s", step_name(planned->plain, step), reason) : NULL;
    if (sentence && !(earlier && strstr(earlier, sentence)))
        pairs_set(left_out, arena, name,
                  earlier ? arena_format(arena, "%s; %s", earlier, sentence) : sentence);
    return true;
}

bool specialize_options(const Job *job, const Config *config, Place place, SpecialForms *forms,
                        Pairs *left_out, Arena *arena, Error *error) {
    Planned planned = {job, .arena = arena};
    *forms = (SpecialForms){0};
    if (!plan_both_ways(&planned, config, place, error))
        return false;
    EACH(step, planned.plain->steps)
        for (SpecialKind kind = 0; kind < SPECIAL_KINDS; kind++)
            if (strings_find(job->specialize, special_kinds.items[kind]) >= 0 &&
                !add_options(&planned, step, kind, forms, left_out, error))
                return false;
    return true;
}
