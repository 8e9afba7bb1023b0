#include "tune/exam.h"

#include "compile/c_function.h"
#include "compile/fingerprint.h"

#include <math.h>

static bool identify(Exam *exam, Error *error) {
    const Rig *rig = exam->rig;
    SCOPED(variant_free) Variant again = {0};
    Conditions conditions = {rig->job,           rig->hardware,    exam->place.size,
                             &exam->anchor.plan, &exam->reference, .compiler = rig->compiler};
    if (!reference_add_sources(rig->job, &exam->reference, rig->pool->toolchain, SOURCES_ALL,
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
    variant_free(&exam->anchor);
    arena_free(&exam->arena);
}

bool exam_plan(const Exam *exam, const Config *config, Variant *variant, Digest *key,
               Error *error) {
    SCOPED_ARENA(arena);
    const Job *job = exam->rig->job;
    Pairs files = {0};
    if (!variant_plan(variant, job, config, exam->place, error) ||
        !plan_add_sources(&variant->plan, exam->rig->pool->toolchain, &files, &arena, error))
        return false;
    if (key)
        *key =
            identity_of_result(exam->conditions, config_settings(&arena, &job->parameters, config),
                               &variant->plan, files);
    return digest_equal(identity_of_data(&variant->plan), exam->data) ||
           fail(error, ERROR_INPUT,
                "%s: `args` differs between configurations; only gs.scratch and gs.derived may "
                "depend on c",
                job->path);
}

static bool request(Exam *exam, Error *error) {
    SCOPED_ARENA(arena);
    Rig *rig = exam->rig;
    const Reference *reference = &exam->reference;
    Target own = {rig->target.arch};
    Unit units[EXAM_BUILDS] = {0};
    if (reference->init)
        units[EXAM_INIT] =
            c_call_unit(rig->job, reference->init, "gs_init", &exam->anchor.plan, &arena);
    if (reference->call)
        units[EXAM_CALL] =
            c_call_unit(rig->job, reference->call, "gs_reference", &exam->anchor.plan, &arena);
    Strings checkers = STRINGS("gs_checksum", "gs_spoil", "gs_compare");
    units[EXAM_CHECKER] =
        unit_for_target((Unit){CHECKER_SOURCE, .kernels = checkers, .builtin = true}, own);
    if (!gpu_is_host(exam->place.gpu))
        units[EXAM_TIMER] = unit_for_target((Unit){TIMER_SOURCE, .builtin = true}, own);
    for (size_t i = 0; i < EXAM_BUILDS; i++) {
        bool is_wanted =
            units[i].source && (!exam->builds[i] || exam->builds[i]->state == BUILD_IDLE);
        if (is_wanted && !(exam->builds[i] = pool_request(rig->pool, &units[i], error)))
            return false;
        if (is_wanted)
            exam->builds[i]->priority = INFINITY;
    }
    return variant_request(&exam->reference_kernel, rig->pool, rig->target, error);
}

static const Image *image_of(const Exam *exam, size_t build) {
    return exam->builds[build] ? &exam->builds[build]->binary.image : NULL;
}

static bool assemble(Exam *exam, Error *error) {
    const Binary *failure = variant_failure(&exam->reference_kernel);
    if (failure)
        return fail(error, ERROR_CHECK,
                    "the %s, which all variants are compared with, does not compile:\n%s",
                    exam->rig->job->reference == REFERENCE_BASELINE ? "baseline"
                                                                    : "reference kernel",
                    failure->log);
    for (size_t i = 0; i < EXAM_BUILDS; i++)
        if (exam->builds[i] && exam->builds[i]->binary.blame)
            return fail(error, ERROR_INPUT,
                        i <= EXAM_CALL ? "a C function does not compile, or does not take the "
                                         "job's arguments in order, less scratch:\n%s"
                                       : "Gridsmith's own kernels did not compile:\n%s",
                        exam->builds[i]->binary.log);
    Runnable kernel = variant_runnable(&exam->reference_kernel, &exam->arena);
    exam->problem = (Problem){
        .key = exam->conditions,
        .dataset = exam->problem.dataset,
        .arguments = plan_own_arguments(&exam->anchor.plan),
        .init = image_of(exam, EXAM_INIT),
        .call = image_of(exam, EXAM_CALL),
        .kernel = exam->reference.plan ? arena_copy(&exam->arena, &kernel, sizeof kernel) : NULL,
        .expected = exam->reference.expected,
        .checker = image_of(exam, EXAM_CHECKER),
        .timer = image_of(exam, EXAM_TIMER),
    };
    return exam->ready = true;
}

bool exam_advance(Exam *exam, Error *error) {
    if (exam->ready)
        return true;
    if (!request(exam, error)) /* each time, because a search that ends abandons its builds */
        return false;
    bool waiting = !variant_is_built(&exam->reference_kernel);
    for (size_t i = 0; i < EXAM_BUILDS; i++)
        waiting |= exam->builds[i] && exam->builds[i]->state != BUILD_DONE;
    for (size_t i = 0; i < exam->reference_kernel.build_count; i++)
        exam->reference_kernel.builds[i]->priority = INFINITY;
    return waiting || assemble(exam, error);
}

bool exam_other_inputs(Exam *exam, Problem *other) {
    bool differs = false;
    *other = exam->problem;
    other->key = DIGEST(exam->conditions.hex, "other inputs");
    other->dataset = DATASET_OTHER_INPUTS;
    schema_own(&as_arguments, &other->arguments, &exam->arena);
    EACH(argument, other->arguments)
        if (argument->fill.kind == GS_FILL_RANDOM) {
            argument->fill.seed = (int64_t)gs_random((uint64_t)argument->fill.seed, 0);
            differs = true;
        }
    return differs && !other->expected.count;
}

static bool is_built(const Task *tasks, size_t count) {
    while (count && variant_is_built(tasks[count - 1].variant))
        count--;
    return count == 0;
}

static bool prepare(Exam *exam, Task *tasks, size_t count, Error *error) {
    Rig *rig = exam->rig;
    for (size_t i = 0; i < count; i++)
        if (!tasks[i].variant->build_count &&
            !variant_request(tasks[i].variant, rig->pool, rig->target, error))
            return false;
    while (exam_advance(exam, error))
        if (exam->ready && is_built(tasks, count))
            return true;
        else if (!rig_step(rig, 1, error))
            return false;
    return false;
}

/* A check size whose scratch does not fit is merely too large for this device. */
static bool conclude(const Job *job, Task *task, Error *error) {
    Result *result = &task->result;
    if (result->transient && !(task->sampling.check_only && result->status == STATUS_LAUNCH_ERROR))
        return fail(error, ERROR_MISSING,
                    "a variant could not be run, through no fault of its own: %s", result->message);
    return task->sampling.check_only || job_score(job, &task->variant->config, result, error);
}

bool exam_run(Exam *exam, const Problem *problem, Task *tasks, size_t count, Error *error) {
    Rig *rig = exam->rig;
    bool running = prepare(exam, tasks, count, error);
    rig->problem = problem;
    rig->one_device = true;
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
        running = conclude(rig->job, &tasks[i], error);
    return running;
}
