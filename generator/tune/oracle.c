#include "tune/oracle.h"

#include "compile/c_function.h"
#include "compile/diagnosis.h"
#include "compile/fingerprint.h"
#include "compile/signature.h"

#include <math.h>
#include <stdlib.h>

static bool identify(Oracle *oracle, Error *error) {
    const Scheduler *scheduler = oracle->scheduler;
    SCOPED(variant_free) Variant again = {0};
    Conditions conditions = {scheduler->job,     scheduler->hardware,
                             oracle->place.size, &oracle->anchor.plan,
                             &oracle->reference, .compiler = scheduler->compiler};
    if (!reference_add_sources(scheduler->job, &oracle->reference, scheduler->pool->toolchain,
                               SOURCES_OF_RESULT, &conditions.files, &oracle->arena, error))
        return false;
    oracle->conditions = identity_of_conditions(&conditions);
    oracle->data = identity_of_data(&oracle->anchor.plan);
    return oracle_plan(oracle, &oracle->anchor.config, &again, &oracle->series, error);
}

static bool check_arch(const Oracle *oracle, Error *error) {
    const char *wanted = oracle->anchor.plan.units.items[0].arch;
    const Gpu *gpu = oracle->place.gpu;
    return !wanted || gpu_is_host(gpu) || arch_fit(wanted, gpu->arch) != GS_UNFIT ||
           fail(error, ERROR_MISSING,
                "the job needs %s, which this GPU (%s) cannot run; tune it on one that can", wanted,
                gpu->arch);
}

bool oracle_open(Oracle *oracle, Scheduler *scheduler, const Config *anchor, Size size,
                 Error *error) {
    const Job *job = scheduler->job;
    *oracle = (Oracle){scheduler, {size, &scheduler->hardware->facts}};
    if (!variant_plan(&oracle->anchor, job, anchor, oracle->place, error) ||
        !check_arch(oracle, error) ||
        !job->ask->reference(job, anchor, oracle->place, &oracle->reference, &oracle->arena, error))
        return false;
    if (oracle->reference.plan)
        oracle->reference_kernel.plan = *oracle->reference.plan;
    return identify(oracle, error);
}

void oracle_close(Oracle *oracle) {
    if (oracle->sibling)
        oracle_close(oracle->sibling);
    free(oracle->sibling);
    variant_free(&oracle->probe);
    variant_free(&oracle->anchor);
    arena_free(&oracle->arena);
}

bool oracle_judges(const Oracle *oracle, const Config *config) {
    const Job *job = oracle->scheduler->job;
    EACH(parameter, job->parameters) {
        size_t i = POSITION(parameter, job->parameters);
        if (config->index[i] != oracle->anchor.config.index[i] &&
            strings_find(job->reference_parameters, parameter->name) >= 0)
            return false;
    }
    return true;
}

Oracle *oracle_for(Oracle *oracle, const Config *config, Error *error) {
    for (size_t number = 0; !oracle_judges(oracle, config); oracle = oracle->sibling, number++) {
        if (oracle->sibling)
            continue;
        if (!oracle_open(oracle->sibling = memory_new(1, sizeof *oracle), oracle->scheduler, config,
                         oracle->place.size, error))
            return NULL;
        oracle->sibling->problem.dataset = DATASET_SPARE + number % (DATASET_COUNT - DATASET_SPARE);
    }
    return oracle;
}

bool oracle_plan(Oracle *oracle, const Config *config, Variant *variant, Digest *key,
                 Error *error) {
    SCOPED_ARENA(arena);
    const Job *job = oracle->scheduler->job;
    const Oracle *own = oracle_for(oracle, config, error);
    Pairs files = {0};
    if (!own || !variant_plan(variant, job, config, oracle->place, error) ||
        !plan_add_sources(&variant->plan, oracle->scheduler->pool->toolchain, SOURCES_OF_RESULT,
                          &files, &arena, error))
        return false;
    if (key)
        *key =
            identity_of_result(own->conditions, config_settings(&arena, &job->parameters, config),
                               &variant->plan, files);
    return digest_equal(identity_of_data(&variant->plan), oracle->data) ||
           fail(error, ERROR_INPUT,
                "%s: `args` differs between configurations; only gs.scratch, gs.derived, tensor "
                "maps and the count of a gs.total may depend on c. To change an input's layout, "
                "fill scratch from it in a step that has `prepare = true`",
                job->path);
}

static Unit checker_for(const Plan *plan, Arena *arena) {
    Unit unit = {CHECKER_SOURCE, .builtin = true};
    Strings types = {0};
    strings_extend(&unit.kernels, arena, STRINGS(CHECKERS));
    EACH(argument, plan->arguments)
        if (argument_is(argument, GS_CHECKED) &&
            strings_find(types, element_types[argument->type].symbol) < 0)
            strings_add(&types, arena, element_types[argument->type].symbol);
    if (types.count == 1)
        pairs_set(&unit.defines, arena, "ONLY_TYPE", types.items[0]);
    return unit;
}

static void list_units(const Oracle *oracle, Unit *units, Arena *arena) {
    const Job *job = oracle->scheduler->job;
    const Reference *reference = &oracle->reference;
    const Function *functions[] = {reference->init, reference->call, reference->rival};
    Target own = {oracle->scheduler->target.arch};
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (functions[i] && !functions[i]->python &&
            (i != ORACLE_RIVAL || oracle->problem.dataset == DATASET_TUNED))
            units[i] = c_call_unit(job, functions[i], i == ORACLE_INIT ? "gs_init" : "gs_reference",
                                   &oracle->anchor.plan, arena);
    if (oracle->is_strict) {
        Strings flags = STRINGS("-fsanitize=float-cast-overflow,signed-integer-overflow,shift",
                                "-fsanitize-undefined-trap-on-error");
        Strings own_flags = units[ORACLE_CALL].flags;
        units[ORACLE_CALL].flags = (Strings){0};
        strings_extend(&units[ORACLE_CALL].flags, arena, own_flags);
        strings_extend(&units[ORACLE_CALL].flags, arena, flags);
    }
    EACH(judge, reference->judges)
        units[ORACLE_JUDGES + POSITION(judge, reference->judges)] =
            c_judge_unit(job, judge, "gs_judge", arena);
    units[ORACLE_CHECKER] = unit_for_target(checker_for(&oracle->anchor.plan, arena), own);
    if (!gpu_is_host(oracle->place.gpu))
        units[ORACLE_TIMER] = unit_for_target((Unit){TIMER_SOURCE, .builtin = true}, own);
}

/* A search that ends abandons its builds, so any may have to be asked for again. */
static bool request(Oracle *oracle, Error *error) {
    SCOPED_ARENA(arena);
    Scheduler *scheduler = oracle->scheduler;
    Unit units[COUNT_OF(oracle->builds)] = {0};
    list_units(oracle, units, &arena);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (units[i].source &&
            !(oracle->builds[i] = pool_request(scheduler->pool, &units[i], COMPILE_ALONE, error)))
            return false;
        if (units[i].source)
            oracle->builds[i]->priority = INFINITY;
    }
    bool asked =
        variant_request(&oracle->reference_kernel, scheduler->pool, scheduler->target,
                        COMPILE_ALONE, error) &&
        (scheduler->types_checked || signature_request(&oracle->probe, &oracle->anchor,
                                                       scheduler->pool, scheduler->target, error));
    variant_hurry(&oracle->reference_kernel);
    variant_hurry(&oracle->probe);
    return asked;
}

/* The least advanced among so many of the oracle's own builds. */
static BuildState state_of(const Oracle *oracle, size_t count) {
    BuildState state = BUILD_DONE;
    for (size_t i = 0; i < count; i++)
        state = oracle->builds[i] ? LESSER(state, oracle->builds[i]->state) : state;
    return state;
}

static const Image *image_of(const Oracle *oracle, size_t build) {
    return oracle->builds[build] ? &oracle->builds[build]->binary.image : NULL;
}

static bool check_builds(const Oracle *oracle, size_t count, Error *error) {
    for (size_t i = 0; i < count; i++)
        if (oracle->builds[i] && oracle->builds[i]->binary.blame)
            return fail(error, ERROR_INPUT, "%s:\n%s",
                        i <= ORACLE_RIVAL
                            ? "a C function does not compile, or does not take the job's arguments "
                              "in order, less scratch, and then a stream if it has `device`"
                        : i < ORACLE_JUDGES
                            ? "Gridsmith's own kernels did not compile"
                            : "a comparison does not compile, or does not take (got, want, count)",
                        oracle->builds[i]->binary.log);
    return true;
}

/* All that its dataset needs. */
static void describe_data(Oracle *oracle) {
    const Function *call = oracle->reference.call;
    oracle->problem = (Problem){
        .key = oracle->conditions,
        .data = oracle->conditions,
        .dataset = oracle->problem.dataset,
        .size = oracle->place.size,
        .arguments = plan_own_arguments(&oracle->anchor.plan),
        .init = image_of(oracle, ORACLE_INIT),
        .call = call && !call->device ? image_of(oracle, ORACLE_CALL) : NULL,
        .python = call && call->python ? call : NULL,
        .expected = oracle->reference.expected,
    };
}

static bool assemble(Oracle *oracle, Error *error) {
    Scheduler *scheduler = oracle->scheduler;
    const Binary *failure = variant_failure(&oracle->reference_kernel);
    bool is_on_device = oracle->reference.call && oracle->reference.call->device;
    if (failure)
        return fail(
            error, ERROR_CHECK,
            "the %s, which all variants are compared with, does not compile:\n%s%s",
            scheduler->job->reference == REFERENCE_BASELINE ? "baseline" : "reference kernel",
            failure->log,
            diagnosis_advice(&oracle->reference_kernel, scheduler->pool, scheduler->target));
    if (!check_builds(oracle, COUNT_OF(oracle->builds), error) ||
        (!scheduler->types_checked && !signature_check(&oracle->probe, scheduler->job, error)))
        return false;
    Runnable kernel = is_on_device
                          ? (Runnable){oracle->anchor.plan, .call = image_of(oracle, ORACLE_CALL)}
                          : variant_runnable(&oracle->reference_kernel, &oracle->arena);
    describe_data(oracle);
    oracle->problem.kernel = is_on_device || oracle->reference.plan
                                 ? arena_copy(&oracle->arena, &kernel, sizeof kernel)
                                 : NULL;
    oracle->problem.checker = image_of(oracle, ORACLE_CHECKER);
    oracle->problem.timer = image_of(oracle, ORACLE_TIMER);
    for (size_t i = 0; i < oracle->reference.judges.count; i++)
        *LIST_ADD(&oracle->arena, &oracle->problem.judges) = *image_of(oracle, ORACLE_JUDGES + i);
    oracle->rival = image_of(oracle, ORACLE_RIVAL);
    return oracle->ready = scheduler->types_checked = true;
}

static bool is_abandoned(const Variant *variant) {
    return variant->build_count && variant->builds[0]->state == BUILD_IDLE;
}

/* The data is started on as soon as the C has compiled, while the device is still getting ready. */
bool oracle_advance(Oracle *oracle, Error *error) {
    if (oracle->ready)
        return true;
    bool is_lacking = !oracle->builds[ORACLE_CHECKER] ||
                      state_of(oracle, COUNT_OF(oracle->builds)) == BUILD_IDLE ||
                      is_abandoned(&oracle->probe) || is_abandoned(&oracle->reference_kernel);
    if (is_lacking && !request(oracle, error))
        return false;
    if (state_of(oracle, COUNT_OF(oracle->builds)) == BUILD_DONE &&
        variant_is_built(&oracle->reference_kernel) && variant_is_built(&oracle->probe))
        return assemble(oracle, error);
    if (oracle->is_precomputed || oracle->problem.dataset != DATASET_TUNED ||
        state_of(oracle, ORACLE_CALL + 1) != BUILD_DONE)
        return true;
    oracle->is_precomputed = true;
    describe_data(oracle);
    if (check_builds(oracle, ORACLE_CALL + 1, error))
        device_precompute(scheduler_first_device(oracle->scheduler), &oracle->problem);
    return true;
}

bool oracle_wait(Oracle *oracle, Error *error) {
    while (oracle_advance(oracle, error))
        if (oracle->ready || !scheduler_step(oracle->scheduler, 1, error))
            return oracle->ready;
    return false;
}

/* Sets the task's problem once it and its oracle are ready. */
static bool prepare(Oracle *oracle, Task *task, Error *error) {
    Scheduler *scheduler = oracle->scheduler;
    Oracle *own = oracle_for(oracle, &task->variant->config, error);
    while (own && oracle_advance(own, error)) {
        task->problem = task->problem ? task->problem : &own->problem;
        if (own->ready && variant_is_built(task->variant))
            return true;
        scheduler->problem = own->ready ? task->problem : NULL;
        if (!scheduler_step(scheduler, 1, error))
            return false;
    }
    return false;
}

/* A check size whose scratch does not fit is merely too large for this device. */
static bool conclude(const Oracle *oracle, Task *task, Error *error) {
    Result *result = &task->result;
    if (result->transient && !(task->sampling.check_only && result->status == STATUS_LAUNCH_ERROR))
        return fail(error, ERROR_MISSING,
                    "a variant could not be run, through no fault of its own: %s", result->message);
    return task->sampling.check_only || task->call ||
           job_score(oracle->scheduler->job, &task->variant->config, oracle->place.size, result,
                     error);
}

bool oracle_run(Oracle *oracle, Task *tasks, size_t count, Error *error) {
    Scheduler *scheduler = oracle->scheduler;
    bool running = true;
    scheduler->one_device = true;
    for (Task *task = tasks; running && task < tasks + count; task++)
        running = task->variant->build_count || task->call ||
                  variant_request(task->variant, scheduler->pool, scheduler->target, COMPILE_ALONE,
                                  error);
    for (Task *task = tasks; running && task < tasks + count; task++)
        running = prepare(oracle, task, error);
    for (Task *task = tasks; running && task < tasks + count; task++) {
        const Binary *failure = variant_failure(task->variant);
        if (failure)
            task->result = (Result){STATUS_COMPILE_ERROR, failure->log,
                                    .transient = failure->blame == BLAME_MACHINE};
        else
            scheduler_submit(scheduler, task);
    }
    while (running && scheduler->queue)
        running = scheduler_step(scheduler, 1, error);
    scheduler_clear(scheduler);
    for (size_t i = 0; running && i < count; i++)
        running = conclude(oracle, &tasks[i], error);
    return running;
}
