#include "tune/setup.h"

#include <math.h>

/* Raise this when a change to checking or timing makes stored results incomparable. */
#define METHOD "1"

static bool identify(Setup *setup, Error *error) {
    const Tuner *tuner = setup->tuner;
    SCOPED_JSON *files = json_object();
    if (!reference_add_sources(setup->reference, tuner->pool->toolchain, files, error))
        return false;
    SCOPED_JSON *parts = json_pack(
        "[sOsOOOssbb]", METHOD, tuner->gpu, json_text_at(tuner->devices[0].description, "driver"),
        setup->place.size, setup->fixed_arguments, files, reference_digest(setup->reference).hex,
        tuner->compiler, tuner->job->flush, tuner->job->energy);
    setup->identity = json_digest(parts);
    return true;
}

static bool check_arch(const Setup *setup, Error *error) {
    const char *wanted =
        json_text_at(json_array_get(json_object_get(setup->anchor.plan, "units"), 0), "arch");
    const char *present = setup->tuner->target.arch;
    return !wanted[0] || text_equal(present, "host") || arch_fit(wanted, present) != GS_UNFIT ||
           fail(error, ERROR_MISSING,
                "the job needs %s, which this GPU (%s) cannot run; tune it on one that can", wanted,
                present);
}

bool setup_open(Setup *setup, Tuner *tuner, const Config *anchor, const json_t *size,
                Error *error) {
    SCOPED(variant_free) Variant again = {0};
    *setup = (Setup){tuner, {size, tuner->gpu}};
    if (!variant_plan(&setup->anchor, tuner->job, anchor, setup->place, error) ||
        !check_arch(setup, error) ||
        !(setup->reference = job_reference(tuner->job, anchor, setup->place, error)))
        return false;
    setup->fixed_arguments = plan_fixed_arguments(setup->anchor.plan);
    setup->reference_kernel.plan = json_incref(json_object_get(setup->reference, "plan"));
    return identify(setup, error) && setup_plan(setup, anchor, &again, &setup->series, error);
}

void setup_close(Setup *setup) {
    variant_free(&setup->anchor);
    variant_free(&setup->reference_kernel);
    json_decref(setup->fixed_arguments);
    json_decref(setup->reference);
    json_decref(setup->problem);
    *setup = (Setup){0};
}

bool setup_plan(const Setup *setup, const Config *config, Variant *variant, Digest *key,
                Error *error) {
    const Job *job = setup->tuner->job;
    SCOPED_JSON *files = json_object();
    if (!variant_plan(variant, job, config, setup->place, error) ||
        !units_add_sources(json_object_get(variant->plan, "units"), setup->tuner->pool->toolchain,
                           files, error))
        return false;
    SCOPED_JSON *fixed = plan_fixed_arguments(variant->plan);
    SCOPED_JSON *parts = json_pack("[soOO]", setup->identity.hex,
                                   config_to_json(&job->parameters, config), variant->plan, files);
    *key = json_digest(parts);
    return json_equal(fixed, setup->fixed_arguments) ||
           fail(error, ERROR_INPUT,
                "%s: `args` differs between configurations; only gs.scratch and gs.derived may "
                "depend on c",
                job->path);
}

static json_t *helper(const Tuner *tuner, const char *source, Strings kernels) {
    return json_pack("{ss sb so ss}", "source", source, "builtin", true, "kernels",
                     json_from_strings(kernels), "arch", tuner->target.arch);
}

static bool request(Setup *setup, Error *error) {
    Tuner *tuner = setup->tuner;
    SCOPED_JSON *check = helper(tuner, "generator/device/kernels/check.cu",
                                STRINGS("gs_checksum", "gs_spoil", "gs_compare"));
    SCOPED_JSON *timer =
        text_equal(tuner->target.arch, "host")
            ? NULL
            : helper(tuner, "generator/device/kernels/timer.cu", STRINGS("gs_gate"));
    const json_t *units[SETUP_BUILDS] = {json_object_get(setup->reference, "init"),
                                         json_object_get(setup->reference, "call"), check, timer};
    for (size_t i = 0; i < SETUP_BUILDS; i++) {
        if (units[i] && !(setup->builds[i] = pool_request(tuner->pool, units[i], error)))
            return false;
        if (units[i])
            setup->builds[i]->priority = INFINITY;
    }
    return variant_request(&setup->reference_kernel, tuner->pool, tuner->target, error);
}

static json_t *entry_of(const Setup *setup, size_t build) {
    return setup->builds[build] ? setup->builds[build]->entry : NULL;
}

static bool assemble(Setup *setup, Error *error) {
    const Build *failure = variant_failure(&setup->reference_kernel);
    if (failure)
        return fail(error, ERROR_CHECK,
                    "the %s, which all variants are compared with, does not compile:\n%s",
                    text_equal(setup->tuner->job->reference, "baseline") ? "baseline"
                                                                         : "reference kernel",
                    json_text_at(failure->entry, "log"));
    for (size_t i = 0; i < SETUP_BUILDS; i++)
        if (setup->builds[i] && !build_succeeded(setup->builds[i]))
            return fail(error, ERROR_INPUT,
                        i <= SETUP_CALL ? "a C function does not compile, or does not take the "
                                          "job's arguments in order, less scratch:\n%s"
                                        : "Gridsmith's own kernels did not compile:\n%s",
                        json_text_at(entry_of(setup, i), "log"));
    setup->problem = json_pack(
        "{ss sO sb sf s{sO sO*} sO* sO* sO* so*}", "key", setup->identity.hex, "plan",
        setup->anchor.plan, "is_check", setup->is_check, "timeout", setup->tuner->options.timeout,
        "helpers", "check", entry_of(setup, SETUP_CHECK), "timer", entry_of(setup, SETUP_TIMER),
        "init", entry_of(setup, SETUP_INIT), "call", entry_of(setup, SETUP_CALL), "files",
        json_object_get(setup->reference, "files"), "variant",
        setup->reference_kernel.plan ? variant_to_json(&setup->reference_kernel) : NULL);
    return true;
}

static bool is_waiting(const Build *build) {
    return build && !build->entry;
}

bool setup_advance(Setup *setup, Error *error) {
    if (setup->problem)
        return true;
    if (!request(setup, error)) /* each time, because a search that ends abandons its builds */
        return false;
    bool waiting = !variant_is_built(&setup->reference_kernel);
    for (size_t i = 0; i < SETUP_BUILDS; i++)
        waiting |= is_waiting(setup->builds[i]);
    for (size_t i = 0; i < setup->reference_kernel.build_count; i++)
        setup->reference_kernel.builds[i]->priority = INFINITY;
    return waiting || assemble(setup, error);
}

bool setup_wait(Setup *setup, Error *error) {
    Pool *pool = setup->tuner->pool;
    bool waited =
        setup_advance(setup, error) && variant_wait(&setup->reference_kernel, pool, error);
    for (size_t i = 0; waited && i < SETUP_BUILDS; i++)
        waited = !is_waiting(setup->builds[i]) || pool_wait(pool, setup->builds[i], error);
    return waited && setup_advance(setup, error);
}

bool setup_measure(Setup *setup, Variant *variant, size_t samples, Result *result, Arena *arena,
                   Error *error) {
    Tuner *tuner = setup->tuner;
    if ((!variant->build_count && !variant_request(variant, tuner->pool, tuner->target, error)) ||
        !setup_wait(setup, error) || !variant_wait(variant, tuner->pool, error))
        return false;
    *result = (Result){0};
    if (variant_failure(variant)) {
        result_set_failure(result, arena, STATUS_COMPILE_ERROR, "%s",
                           json_text_at(variant_failure(variant)->entry, "log"));
        return true;
    }
    SCOPED_JSON *request = tuner_request(tuner, variant, (Sampling){.exactly = samples});
    json_object_set_new(request, "check_only", json_boolean(samples == 0));
    return tuner_run(tuner, setup->problem, request, result, arena, error) &&
           (samples == 0 || job_score(tuner->job, &variant->config, result, error));
}
