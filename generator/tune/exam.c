#include "tune/exam.h"

#include "compile/c_function.h"
#include "compile/diagnosis.h"
#include "compile/fingerprint.h"
#include "compile/signature.h"

#include <math.h>
#include <stdlib.h>

static bool identify(Exam *exam, Error *error) {
    const Rig *rig = exam->rig;
    SCOPED(variant_free) Variant again = {0};
    Conditions conditions = {rig->job,           rig->hardware,    exam->place.size,
                             &exam->anchor.plan, &exam->reference, .compiler = rig->compiler};
    if (!reference_add_sources(rig->job, &exam->reference, rig->pool->toolchain, SOURCES_OF_RESULT,
                               &conditions.files, &exam->arena, error))
        return false;
    exam->conditions = identity_of_conditions(&conditions);
    exam->data = identity_of_data(&exam->anchor.plan);
    return exam_plan(exam, &exam->anchor.config, &again, &exam->series, error);
}

static bool check_arch(const Exam *exam, Error *error) {
    const char *wanted = exam->anchor.plan.units.items[0].arch;
    const Gpu *gpu = exam->place.gpu;
    return !wanted || gpu_is_host(gpu) || arch_fit(wanted, gpu->arch) != GS_UNFIT ||
           fail(error, ERROR_MISSING,
                "the job needs %s, which this GPU (%s) cannot run; tune it on one that can", wanted,
                gpu->arch);
}

bool exam_open(Exam *exam, Rig *rig, const Config *anchor, Size size, Error *error) {
    const Job *job = rig->job;
    *exam = (Exam){rig, {size, &rig->hardware->facts}};
    if (!variant_plan(&exam->anchor, job, anchor, exam->place, error) || !check_arch(exam, error) ||
        !job->ask->reference(job, anchor, exam->place, &exam->reference, &exam->arena, error))
        return false;
    if (exam->reference.plan)
        exam->reference_kernel.plan = *exam->reference.plan;
    return identify(exam, error);
}

void exam_close(Exam *exam) {
    if (exam->sibling)
        exam_close(exam->sibling);
    free(exam->sibling);
    variant_free(&exam->probe);
    variant_free(&exam->anchor);
    arena_free(&exam->arena);
}

bool exam_judges(const Exam *exam, const Config *config) {
    const Job *job = exam->rig->job;
    EACH(parameter, job->parameters) {
        size_t i = POSITION(parameter, job->parameters);
        if (config->index[i] != exam->anchor.config.index[i] &&
            strings_find(job->reference_parameters, parameter->name) >= 0)
            return false;
    }
    return true;
}

Exam *exam_for(Exam *exam, const Config *config, Error *error) {
    for (size_t number = 0; !exam_judges(exam, config); exam = exam->sibling, number++) {
        if (exam->sibling)
            continue;
        if (!exam_open(exam->sibling = memory_new(1, sizeof *exam), exam->rig, config,
                       exam->place.size, error))
            return NULL;
        exam->sibling->problem.dataset = DATASET_SPARE + number % (DATASET_COUNT - DATASET_SPARE);
    }
    return exam;
}

bool exam_plan(Exam *exam, const Config *config, Variant *variant, Digest *key, Error *error) {
    SCOPED_ARENA(arena);
    const Job *job = exam->rig->job;
    const Exam *own = exam_for(exam, config, error);
    Pairs files = {0};
    if (!own || !variant_plan(variant, job, config, exam->place, error) ||
        !plan_add_sources(&variant->plan, exam->rig->pool->toolchain, SOURCES_OF_RESULT, &files,
                          &arena, error))
        return false;
    if (key)
        *key =
            identity_of_result(own->conditions, config_settings(&arena, &job->parameters, config),
                               &variant->plan, files);
    return digest_equal(identity_of_data(&variant->plan), exam->data) ||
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

static void list_units(const Exam *exam, Unit *units, Arena *arena) {
    const Job *job = exam->rig->job;
    const Reference *reference = &exam->reference;
    const Function *functions[] = {reference->init, reference->call, reference->rival};
    Target own = {exam->rig->target.arch};
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (functions[i] && !functions[i]->python &&
            (i != EXAM_RIVAL || exam->problem.dataset == DATASET_TUNED))
            units[i] = c_call_unit(job, functions[i], i == EXAM_INIT ? "gs_init" : "gs_reference",
                                   &exam->anchor.plan, arena);
    if (exam->is_strict) {
        Strings flags = STRINGS("-fsanitize=float-cast-overflow,signed-integer-overflow,shift",
                                "-fsanitize-undefined-trap-on-error");
        Strings own_flags = units[EXAM_CALL].flags;
        units[EXAM_CALL].flags = (Strings){0};
        strings_extend(&units[EXAM_CALL].flags, arena, own_flags);
        strings_extend(&units[EXAM_CALL].flags, arena, flags);
    }
    EACH(judge, reference->judges)
        units[EXAM_JUDGES + POSITION(judge, reference->judges)] =
            c_judge_unit(job, judge, "gs_judge", arena);
    units[EXAM_CHECKER] = unit_for_target(checker_for(&exam->anchor.plan, arena), own);
    if (!gpu_is_host(exam->place.gpu))
        units[EXAM_TIMER] = unit_for_target((Unit){TIMER_SOURCE, .builtin = true}, own);
}

/* A search that ends abandons its builds, so any may have to be asked for again. */
static bool request(Exam *exam, Error *error) {
    SCOPED_ARENA(arena);
    Rig *rig = exam->rig;
    Unit units[COUNT_OF(exam->builds)] = {0};
    list_units(exam, units, &arena);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (units[i].source &&
            !(exam->builds[i] = pool_request(rig->pool, &units[i], COMPILE_ALONE, error)))
            return false;
        if (units[i].source)
            exam->builds[i]->priority = INFINITY;
    }
    bool asked =
        variant_request(&exam->reference_kernel, rig->pool, rig->target, COMPILE_ALONE, error) &&
        (rig->types_checked ||
         signature_request(&exam->probe, &exam->anchor, rig->pool, rig->target, error));
    variant_hurry(&exam->reference_kernel);
    variant_hurry(&exam->probe);
    return asked;
}

/* The least advanced among so many of the exam's own builds. */
static BuildState state_of(const Exam *exam, size_t count) {
    BuildState state = BUILD_DONE;
    for (size_t i = 0; i < count; i++)
        state = exam->builds[i] ? LESSER(state, exam->builds[i]->state) : state;
    return state;
}

static const Image *image_of(const Exam *exam, size_t build) {
    return exam->builds[build] ? &exam->builds[build]->binary.image : NULL;
}

static bool check_builds(const Exam *exam, size_t count, Error *error) {
    for (size_t i = 0; i < count; i++)
        if (exam->builds[i] && exam->builds[i]->binary.blame)
            return fail(error, ERROR_INPUT, "%s:\n%s",
                        i <= EXAM_RIVAL
                            ? "a C function does not compile, or does not take the job's arguments "
                              "in order, less scratch, and then a stream if it has `device`"
                        : i < EXAM_JUDGES
                            ? "Gridsmith's own kernels did not compile"
                            : "a comparison does not compile, or does not take (got, want, count)",
                        exam->builds[i]->binary.log);
    return true;
}

/* All that its dataset needs. */
static void describe_data(Exam *exam) {
    const Function *call = exam->reference.call;
    exam->problem = (Problem){
        .key = exam->conditions,
        .data = exam->conditions,
        .dataset = exam->problem.dataset,
        .size = exam->place.size,
        .arguments = plan_own_arguments(&exam->anchor.plan),
        .init = image_of(exam, EXAM_INIT),
        .call = call && !call->device ? image_of(exam, EXAM_CALL) : NULL,
        .python = call && call->python ? call : NULL,
        .expected = exam->reference.expected,
    };
}

static bool assemble(Exam *exam, Error *error) {
    Rig *rig = exam->rig;
    const Binary *failure = variant_failure(&exam->reference_kernel);
    bool is_on_device = exam->reference.call && exam->reference.call->device;
    if (failure)
        return fail(error, ERROR_CHECK,
                    "the %s, which all variants are compared with, does not compile:\n%s%s",
                    rig->job->reference == REFERENCE_BASELINE ? "baseline" : "reference kernel",
                    failure->log,
                    diagnosis_advice(&exam->reference_kernel, rig->pool, rig->target));
    if (!check_builds(exam, COUNT_OF(exam->builds), error) ||
        (!rig->types_checked && !signature_check(&exam->probe, rig->job, error)))
        return false;
    Runnable kernel = is_on_device
                          ? (Runnable){exam->anchor.plan, .call = image_of(exam, EXAM_CALL)}
                          : variant_runnable(&exam->reference_kernel, &exam->arena);
    describe_data(exam);
    exam->problem.kernel = is_on_device || exam->reference.plan
                               ? arena_copy(&exam->arena, &kernel, sizeof kernel)
                               : NULL;
    exam->problem.checker = image_of(exam, EXAM_CHECKER);
    exam->problem.timer = image_of(exam, EXAM_TIMER);
    for (size_t i = 0; i < exam->reference.judges.count; i++)
        *LIST_ADD(&exam->arena, &exam->problem.judges) = *image_of(exam, EXAM_JUDGES + i);
    exam->rival = image_of(exam, EXAM_RIVAL);
    return exam->ready = rig->types_checked = true;
}

static bool is_abandoned(const Variant *variant) {
    return variant->build_count && variant->builds[0]->state == BUILD_IDLE;
}

/* The data is started on as soon as the C has compiled, while the device is still getting ready. */
bool exam_advance(Exam *exam, Error *error) {
    if (exam->ready)
        return true;
    bool is_lacking = !exam->builds[EXAM_CHECKER] ||
                      state_of(exam, COUNT_OF(exam->builds)) == BUILD_IDLE ||
                      is_abandoned(&exam->probe) || is_abandoned(&exam->reference_kernel);
    if (is_lacking && !request(exam, error))
        return false;
    if (state_of(exam, COUNT_OF(exam->builds)) == BUILD_DONE &&
        variant_is_built(&exam->reference_kernel) && variant_is_built(&exam->probe))
        return assemble(exam, error);
    if (exam->is_cooked || exam->problem.dataset != DATASET_TUNED ||
        state_of(exam, EXAM_CALL + 1) != BUILD_DONE)
        return true;
    exam->is_cooked = true;
    describe_data(exam);
    if (check_builds(exam, EXAM_CALL + 1, error))
        device_cook(rig_first_device(exam->rig), &exam->problem);
    return true;
}

bool exam_wait(Exam *exam, Error *error) {
    while (exam_advance(exam, error))
        if (exam->ready || !rig_step(exam->rig, 1, error))
            return exam->ready;
    return false;
}

/* Sets the task's problem once it and its exam are ready. */
static bool prepare(Exam *exam, Task *task, Error *error) {
    Rig *rig = exam->rig;
    Exam *own = exam_for(exam, &task->variant->config, error);
    while (own && exam_advance(own, error)) {
        task->problem = task->problem ? task->problem : &own->problem;
        if (own->ready && variant_is_built(task->variant))
            return true;
        rig->problem = own->ready ? task->problem : NULL;
        if (!rig_step(rig, 1, error))
            return false;
    }
    return false;
}

/* A check size whose scratch does not fit is merely too large for this device. */
static bool conclude(const Exam *exam, Task *task, Error *error) {
    Result *result = &task->result;
    if (result->transient && !(task->sampling.check_only && result->status == STATUS_LAUNCH_ERROR))
        return fail(error, ERROR_MISSING,
                    "a variant could not be run, through no fault of its own: %s", result->message);
    return task->sampling.check_only || task->call ||
           job_score(exam->rig->job, &task->variant->config, exam->place.size, result, error);
}

bool exam_run(Exam *exam, Task *tasks, size_t count, Error *error) {
    Rig *rig = exam->rig;
    bool running = true;
    rig->one_device = true;
    for (Task *task = tasks; running && task < tasks + count; task++)
        running = task->variant->build_count || task->call ||
                  variant_request(task->variant, rig->pool, rig->target, COMPILE_ALONE, error);
    for (Task *task = tasks; running && task < tasks + count; task++)
        running = prepare(exam, task, error);
    for (Task *task = tasks; running && task < tasks + count; task++) {
        const Binary *failure = variant_failure(task->variant);
        if (failure)
            task->result = (Result){STATUS_COMPILE_ERROR, failure->log,
                                    .transient = failure->blame == BLAME_MACHINE};
        else
            rig_submit(rig, task);
    }
    while (running && rig->queue)
        running = rig_step(rig, 1, error);
    rig_clear(rig);
    for (size_t i = 0; running && i < count; i++)
        running = conclude(exam, &tasks[i], error);
    return running;
}
