#include "tune/oracle.h"

#include "base/file.h"
#include "compile/c_function.h"
#include "compile/diagnosis.h"
#include "compile/fingerprint.h"
#include "compile/signature.h"

#include <math.h>
#include <stdlib.h>

/* The files may be large, and the gate opens many oracles. */
static bool add_captured_file(const Job *job, const char *path, Pairs *files, Arena *arena,
                              Error *error) {
    Digest key = DIGEST("captured", path);
    Digest *known = digest_map_get(&job->memo->known, key);
    if (!known) {
        known = arena_new(&job->memo->arena, 1, sizeof *known);
        if (!file_digest(path_join(arena, job->folder, path), known, error))
            return false;
        digest_map_set(&job->memo->known, key, known);
    }
    pairs_set(files, arena, path, known->hex);
    return true;
}

static bool add_captured(Oracle *oracle, Pairs *files, Error *error) {
    const Job *job = oracle->tuner->job;
    if (job->captured && !folder_exists(path_join(&oracle->arena, job->folder, job->captured)))
        return fail(error, ERROR_INPUT,
                    "%s: there is no folder '%s' of captured data; capture the program and run "
                    "`gridsmith init` again, or remove `captured` to tune on random data",
                    job->path, job->captured);
    EACH(buffer, oracle->reference.captured)
        if ((buffer->before &&
             !add_captured_file(job, buffer->before, files, &oracle->arena, error)) ||
            (buffer->after && !add_captured_file(job, buffer->after, files, &oracle->arena, error)))
            return false;
    return true;
}

static bool identify(Oracle *oracle, Error *error) {
    const Tuner *tuner = oracle->tuner;
    SCOPED(variant_free) Variant again = {0};
    Conditions conditions = {tuner->job,           tuner->hardware,    oracle->place.size,
                             &oracle->anchor.plan, &oracle->reference, .compiler = tuner->compiler};
    if (!reference_add_sources(tuner->job, &oracle->reference, tuner->pool->toolchain,
                               SOURCES_OF_RESULT, &conditions.files, &oracle->arena, error) ||
        !add_captured(oracle, &conditions.files, error))
        return false;
    oracle->conditions = identity_of_conditions(&conditions);
    oracle->data = identity_of_data(&oracle->anchor.plan);
    return oracle_plan(oracle, &oracle->anchor.config, &again, &oracle->series, error);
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

static void plan_reference(Oracle *oracle) {
    const Job *job = oracle->tuner->job;
    const Reference *reference = &oracle->reference;
    const Function *call = reference->call;
    const Plan *plan = &oracle->anchor.plan;
    Variant *parts = oracle->parts;
    Arena *arena = &oracle->arena;
    if (reference->init && !reference->init->python)
        parts[ORACLE_INIT] =
            variant_of_unit(c_call_unit(job, reference->init, "gs_init", plan, arena));
    if (call && call->device)
        parts[ORACLE_STEPS].plan = c_call_plan(job, call, plan, arena);
    else if (call && !call->python)
        parts[ORACLE_CALL] = variant_of_unit(c_call_unit(job, call, "gs_reference", plan, arena));
    else if (reference->plan)
        parts[ORACLE_STEPS] = variant_of_plan(reference->plan, oracle->place);
    if (reference->rival && oracle->problem.dataset == DATASET_TUNED)
        parts[ORACLE_RIVAL] =
            (Variant){oracle->anchor.config, c_call_plan(job, reference->rival, plan, arena)};
    EACH(judge, reference->judges)
        *LIST_ADD(arena, &parts[ORACLE_JUDGES].plan.units) =
            c_judge_unit(job, judge, "gs_judge", arena);
}

static void plan_helpers(Oracle *oracle) {
    Place own = {.gpu = oracle->place.gpu, COMPILER_NVRTC};
    Variant *parts = oracle->parts;
    parts[ORACLE_CHECKER] =
        variant_of_unit(unit_at(checker_for(&oracle->anchor.plan, &oracle->arena), own));
    if (!gpu_is_host(own.gpu))
        parts[ORACLE_TIMER] = variant_of_unit(unit_at((Unit){TIMER_SOURCE, .builtin = true}, own));
    if (!oracle->tuner->types_checked)
        parts[ORACLE_PROBES] = signature_probes(&oracle->anchor);
}

bool oracle_open(Oracle *oracle, Tuner *tuner, const Config *config, Place place, size_t dataset,
                 Error *error) {
    Config anchor = job_anchor(tuner->job, config, place);
    *oracle = (Oracle){tuner, place, .problem.dataset = dataset};
    if (!variant_plan(&oracle->anchor, tuner->job, &anchor, place, error) ||
        !plan_check_arch(&oracle->anchor.plan, place.gpu, ERROR_MISSING, error) ||
        !job_reference(tuner->job, &anchor, place, &oracle->reference, &oracle->arena, error))
        return false;
    plan_reference(oracle);
    plan_helpers(oracle);
    return identify(oracle, error);
}

void oracle_make_strict(Oracle *oracle) {
    EACH(unit, oracle->parts[ORACLE_CALL].plan.units) {
        Strings flags = {0};
        strings_extend(&flags, &oracle->arena, unit->flags);
        strings_extend(&flags, &oracle->arena,
                       STRINGS("-fsanitize=float-cast-overflow,signed-integer-overflow,shift",
                               "-fsanitize-undefined-trap-on-error"));
        unit->flags = flags;
    }
}

void oracle_close(Oracle *oracle) {
    if (oracle->sibling)
        oracle_close(oracle->sibling);
    free(oracle->sibling);
    for (OraclePart part = 0; part < ORACLE_PARTS; part++)
        variant_free(&oracle->parts[part]);
    variant_free(&oracle->anchor);
    arena_free(&oracle->arena);
}

bool oracle_judges(const Oracle *oracle, const Config *config) {
    const Job *job = oracle->tuner->job;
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
        oracle->sibling = memory_new(1, sizeof *oracle);
        if (!oracle_open(oracle->sibling, oracle->tuner, config, oracle->place,
                         DATASET_SPARE + number % (DATASET_COUNT - DATASET_SPARE), error))
            return NULL;
    }
    return oracle;
}

bool oracle_plan(Oracle *oracle, const Config *config, Variant *variant, Digest *key,
                 Error *error) {
    SCOPED_ARENA(arena);
    const Job *job = oracle->tuner->job;
    const Oracle *own = oracle_for(oracle, config, error);
    Pairs files = {0};
    if (!own || !variant_plan(variant, job, config, oracle->place, error) ||
        !plan_add_sources(&variant->plan, oracle->tuner->pool->toolchain, SOURCES_OF_RESULT, &files,
                          &arena, error))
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

static bool require_compiled(const Oracle *oracle, OraclePart part, Error *error) {
    const Variant *variant = &oracle->parts[part];
    const Binary *failure = variant_failure(variant);
    if (!failure || part == ORACLE_PROBES)
        return true;
    if (part == ORACLE_STEPS && oracle->reference.plan)
        return fail(error, ERROR_CHECK,
                    "the %s, which all variants are compared with, does not compile:\n%s%s",
                    oracle->tuner->job->reference == REFERENCE_BASELINE ? "baseline"
                                                                        : "reference kernel",
                    failure->log, diagnosis_advice(variant, oracle->tuner->pool));
    return fail(error, ERROR_INPUT, "%s:\n%s",
                part == ORACLE_JUDGES
                    ? "a comparison does not compile, or does not take (got, want, count)"
                : variant->plan.units.items->builtin
                    ? "Gridsmith's own kernels did not compile"
                    : "a C function does not compile, or does not take the job's arguments in "
                      "order, less scratch, and then a stream if it has `device`",
                failure->log);
}

/* All that its dataset needs. */
static void describe_data(Oracle *oracle) {
    const Function *init = oracle->reference.init;
    const Function *call = oracle->reference.call;
    oracle->problem = (Problem){
        .key = oracle->conditions,
        .data = oracle->conditions,
        .dataset = oracle->problem.dataset,
        .size = oracle->place.size,
        .arguments = plan_own_arguments(&oracle->anchor.plan),
        .init = variant_image(&oracle->parts[ORACLE_INIT], 0),
        .python_init = init && init->python ? init : NULL,
        .call = variant_image(&oracle->parts[ORACLE_CALL], 0),
        .python = call && call->python ? call : NULL,
        .expected = oracle->reference.expected,
        .captured = oracle->reference.captured,
    };
}

static bool assemble(Oracle *oracle, Error *error) {
    const Variant *parts = oracle->parts;
    Problem *problem = &oracle->problem;
    for (OraclePart part = 0; part < ORACLE_PARTS; part++)
        if (!require_compiled(oracle, part, error))
            return false;
    if (!signature_check(&parts[ORACLE_PROBES], oracle->tuner->job, error))
        return false;
    Runnable steps = variant_runnable(&parts[ORACLE_STEPS], &oracle->arena);
    describe_data(oracle);
    problem->kernel = steps.images.count ? arena_copy(&oracle->arena, &steps, sizeof steps) : NULL;
    problem->checker = variant_image(&parts[ORACLE_CHECKER], 0);
    problem->timer = variant_image(&parts[ORACLE_TIMER], 0);
    problem->judges = variant_runnable(&parts[ORACLE_JUDGES], &oracle->arena).images;
    oracle->ready = true;
    oracle->tuner->types_checked = true;
    return true;
}

/* The data is started on as soon as the C has compiled, while the device is still getting ready. */
static void precompute(Oracle *oracle) {
    const Variant *init = &oracle->parts[ORACLE_INIT];
    const Variant *call = &oracle->parts[ORACLE_CALL];
    if (oracle->is_precomputed || oracle->problem.dataset != DATASET_TUNED ||
        !variant_is_built(init) || !variant_is_built(call) || variant_failure(init) ||
        variant_failure(call))
        return;
    oracle->is_precomputed = true;
    describe_data(oracle);
    device_precompute(tuner_lead_device(oracle->tuner), &oracle->problem);
}

/* A search that ends abandons its builds, so any may have to be asked for again. */
bool oracle_advance(Oracle *oracle, Error *error) {
    bool is_built = true;
    if (oracle->ready)
        return true;
    for (Variant *part = oracle->parts; part < oracle->parts + ORACLE_PARTS; part++) {
        if (variant_state(part) == BUILD_IDLE &&
            !variant_request_first(part, oracle->tuner->pool, error))
            return false;
        is_built &= variant_is_built(part);
        if (variant_is_built(part) &&
            part->plan.units.count && /* no need to wait for the kernels */
            part->plan.units.items->compiler == COMPILER_C &&
            !require_compiled(oracle, (OraclePart)(part - oracle->parts), error))
            return false;
    }
    if (!is_built)
        precompute(oracle);
    return !is_built || assemble(oracle, error);
}

bool oracle_wait(Oracle *oracle, Error *error) {
    while (oracle_advance(oracle, error))
        if (oracle->ready || !tuner_step(oracle->tuner, 1, error))
            return oracle->ready;
    return false;
}

bool oracle_run(Oracle *oracle, Task *tasks, size_t count, Error *error) {
    for (Task *task = tasks; task < tasks + count; task++) {
        Oracle *own = oracle_for(oracle, &task->variant->config, error);
        if (!own || !oracle_wait(own, error))
            return false;
        task->problem = &own->problem;
    }
    bool ran = tuner_run(oracle->tuner, tasks, count, error);
    for (Task *task = tasks; ran && task < tasks + count; task++)
        ran = task->variant == &oracle->parts[ORACLE_RIVAL] ||
              job_score(oracle->tuner->job, &task->variant->config, oracle->place.size,
                        &task->result, error);
    return ran;
}

bool oracle_run_configs(Oracle *oracle, Configs configs, Task *tasks, Error *error) {
    SCOPED_ARENA(arena);
    Variant *variants = arena_new(&arena, configs.count, sizeof *variants);
    bool ran = true;
    for (size_t i = 0; ran && i < configs.count; i++) {
        tasks[i].variant = &variants[i];
        ran = oracle_plan(oracle, &configs.items[i], &variants[i], NULL, error) &&
              variant_request(&variants[i], oracle->tuner->pool, COMPILE_BATCHED, error);
    }
    ran = ran && oracle_run(oracle, tasks, configs.count, error);
    for (size_t i = 0; i < configs.count; i++) {
        variant_free(&variants[i]);
        tasks[i].variant = NULL;
    }
    return ran;
}
