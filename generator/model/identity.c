#include "model/identity.h"

#include "base/embedded.h"

/* Raise this when a change to timing makes stored results incomparable. */
#define TIMING "1"
enum { LOCKED_DIGITS = 16 };

static const Schema as_parts = {FORM_LIST, sizeof(Strings), .item = &as_typed};
typedef LIST(Typed) Parts;

#define PARTS(...) ((Parts){(Typed[]){__VA_ARGS__}, COUNT_OF(((Typed[]){__VA_ARGS__}))})
#define TEXT_PART(text) TYPED(as_text, &(const char *){text})

static Digest digest_of_parts(Parts parts) {
    return typed_digest(TYPED(as_parts, &parts));
}

static Digest brief(Digest digest) {
    digest.hex[LOCKED_DIGITS] = '\0';
    return digest;
}

Digest identity_of_binary(const Unit *unit, Pairs files, const char *compiler) {
    return digest_of_parts(PARTS(TEXT_PART(embedded_build), TEXT_PART(compiler),
                                 TYPED(as_pairs, &files), TYPED(as_unit, unit)));
}

/* Null for each that may depend on the configuration. */
static Parts data_of(const Plan *plan, Arena *arena) {
    Parts data = {0};
    Arguments own = plan_own_arguments(plan);
    EACH(argument, own) {
        Argument *fixed =
            argument_is(argument, GS_TUNED) ? NULL : arena_copy(arena, argument, sizeof *argument);
        if (fixed && argument_is_elastic(argument))
            fixed->count = (Expression){0};
        *LIST_ADD(arena, &data) = TYPED(as_argument, fixed);
    }
    return data;
}

Digest identity_of_data(const Plan *plan) {
    SCOPED_ARENA(arena);
    return digest_of_parts(data_of(plan, &arena));
}

/* A function's source is among the files, and the job's own arguments are covered apart. */
static Digest digest_of_reference(const Reference *reference, bool with_step_arguments) {
    SCOPED_ARENA(arena);
    static const bool unchecked = false;
    const Plan *plan = reference->plan;
    Parts expected = {0};
    Parts parts = {0};
    EACH(fill, reference->expected)
        *LIST_ADD(&arena, &expected) =
            fill->kind ? TYPED(as_fill, fill) : TYPED(as_flag, &unchecked);
    *LIST_ADD(&arena, &parts) = TYPED(as_text, reference->init ? &reference->init->name : NULL);
    *LIST_ADD(&arena, &parts) = TYPED(as_text, reference->call ? &reference->call->name : NULL);
    *LIST_ADD(&arena, &parts) = TYPED(as_parts, expected.count ? &expected : NULL);
    *LIST_ADD(&arena, &parts) = TYPED(as_units, plan ? &plan->units : NULL);
    *LIST_ADD(&arena, &parts) = TYPED(as_steps, plan ? &plan->steps : NULL);
    for (size_t i = 0; with_step_arguments && plan && i < plan->arguments.count; i++)
        if (plan->arguments.items[i].in_step)
            *LIST_ADD(&arena, &parts) = TYPED(as_argument, &plan->arguments.items[i]);
    const Function *functions[] = {reference->init, reference->call};
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (functions[i] && !typed_equal(&as_function, functions[i],
                                         &(Function){functions[i]->source, functions[i]->name}))
            *LIST_ADD(&arena, &parts) = TYPED(as_function, functions[i]);
    return digest_of_parts(parts);
}

Digest identity_of_older_reference(const Reference *reference) {
    return brief(digest_of_reference(reference, false));
}

static const char *timing_of(const Job *job) {
    return job->graph                  ? TIMING " in a graph"
           : job->energy && job->flush ? TIMING " with cold energy"
                                       : TIMING;
}

Digest identity_of_conditions(const Conditions *conditions) {
    SCOPED_ARENA(arena);
    Parts data = data_of(conditions->anchor, &arena);
    Digest reference = digest_of_reference(conditions->reference, true);
    return digest_of_parts(
        PARTS(TEXT_PART(timing_of(conditions->job)), TYPED(as_gpu, &conditions->hardware->facts),
              TEXT_PART(conditions->hardware->driver), TYPED(as_size, &conditions->size),
              TYPED(as_parts, &data), TYPED(as_pairs, &conditions->files),
              TYPED(as_digest, &reference), TEXT_PART(conditions->compiler),
              TYPED(as_flag, &conditions->job->flush), TYPED(as_flag, &conditions->job->energy)));
}

Digest identity_of_result(Digest conditions, Settings config, const Plan *plan, Pairs files) {
    return digest_of_parts(PARTS(TYPED(as_digest, &conditions), TYPED(as_settings, &config),
                                 TYPED(as_plan, plan), TYPED(as_pairs, &files)));
}

Digest identity_of_behaviour(const Runnable *runnable) {
    Runnable compiled = *runnable;
    compiled.plan.units = (Units){0};
    return typed_digest(TYPED(as_runnable, &compiled));
}

Digest identity_of_domain(const Job *job) {
    return brief(digest_of_parts(
        PARTS(TYPED(as_domain, &job->domain), TYPED(as_strings, &job->size_names),
              TYPED(as_sizes, &job->sizes), (Typed){LIST_OF(&as_real), &job->weights},
              TYPED(as_integer, &job->variants))));
}

static void strip_checking(Argument *argument) {
    argument->checking = (Checking){0};
    argument->rule.scales_abs = false;
    EACH(member, argument->members)
        strip_checking(&member->argument);
}

/* An argument's parts are left out, since its numbers say the same. */
static Plan as_locked(const Plan *record, bool with_checking, Arena *arena) {
    Plan plan = *record;
    schema_own(&as_arguments, &plan.arguments, arena);
    EACH(argument, plan.arguments) {
        argument->parts = (Positions){0};
        if (!with_checking)
            strip_checking(argument);
    }
    return plan;
}

Digest identity_of_checks(const Job *job, const Plan *record) {
    SCOPED_ARENA(arena);
    Plan plan = as_locked(record, true, &arena);
    return brief(digest_of_parts(
        PARTS(TYPED(as_strings, &job->checks_off), TYPED(as_arguments, &plan.arguments))));
}

Digest identity_of_record(const Plan *record) {
    SCOPED_ARENA(arena);
    Plan plan = as_locked(record, false, &arena);
    return brief(typed_digest(TYPED(as_plan, &plan)));
}

Inputs identity_of_inputs(const Job *job, const Plan *record, const Reference *reference,
                          Sizes check_sizes) {
    SCOPED_ARENA(arena);
    Plan plan = as_locked(record, false, &arena);
    return (Inputs){
        .set = brief(typed_digest(TYPED(as_pairs, &job->options))),
        .options = brief(typed_digest(TYPED(as_units, &record->units))),
        .arguments = brief(typed_digest(TYPED(as_arguments, &plan.arguments))),
        .launch = brief(typed_digest(TYPED(as_steps, &record->steps))),
        .accepts = brief(digest_of_parts(
            PARTS(TYPED(as_expression, record->accepts), TYPED(as_sizes, &check_sizes)))),
        .reference = brief(digest_of_reference(reference, true)),
        .method = brief(DIGEST(as_objective.names[job->objective], job->graph   ? "graph"
                                                                   : job->flush ? "cold"
                                                                                : "warm")),
    };
}
