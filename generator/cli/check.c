#include "cli/campaign.h"
#include "store/lock.h"
#include "tune/fingerprint.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ATTEMPTS = 3, SAMPLES = 9 };

static bool require_gpu(Project *project, const json_t *entries, const char *name, Error *error) {
    SCOPED_JSON *matching = json_array();
    JSON_EACH(entry, entries)
        if (strcasestr(entry_gpu_name(entry), name))
            json_array_append(matching, entry);
    return project_require_sizes(project, matching, error) ||
           fail_within(error, "the GPU '%s' is required, but ", name);
}

/* The best of a few attempts, because only a lasting slowdown counts. */
static bool time_winner(Setup *setup, Variant *variant, double limit_ms, Result *result,
                        Arena *arena, Error *error) {
    *result = (Result){.time_ms = INFINITY};
    for (int attempt = 0;
         attempt < ATTEMPTS && result->status == STATUS_OK && result->time_ms > limit_ms; attempt++)
        if (!setup_measure(setup, variant, SAMPLES, result, arena, error))
            return false;
    return true;
}

static bool measure_entry(Project *project, Tuner *tuner, const json_t *entry, Error *error) {
    SCOPED(setup_close) Setup setup = {0};
    SCOPED(variant_free) Variant variant = {0};
    const Job *job = project->job;
    const json_t *winner = json_object_get(entry, "winner");
    const char *size = job_size_text(job, &project->arena, json_object_get(entry, "size"));
    double locked_ms = json_number_at(winner, "time_ms");
    double limit_ms = locked_ms * (1 + project->options->slack / 100);
    Config config;
    Result result;
    Digest key;
    config_from_json(&job->parameters, json_object_get(winner, "config"), &config);
    tuner->target.nvcc = entry_target(entry).nvcc;
    if (!setup_open(&setup, tuner, text_equal(job->reference, "baseline") ? job->baseline : &config,
                    json_object_get(entry, "size"), error) ||
        !setup_plan(&setup, &config, &variant, &key, error) ||
        !time_winner(&setup, &variant, limit_ms, &result, &project->arena, error))
        return false;
    if (result.status != STATUS_OK)
        return fail(error, ERROR_CHECK, "at %s the locked variant fails (%s): %s", size,
                    status_name(result.status), result.message);
    fprintf(stderr, "%s: %.4g ms%s, against %.4g ms when tuned\n", size, result.time_ms,
            project->is_host ? " of CPU time" : "", locked_ms);
    return result.time_ms <= limit_ms ||
           fail(error, ERROR_CHECK,
                "at %s the locked variant has slowed by %.0f%%; tune again, or raise --slack", size,
                100 * (result.time_ms / locked_ms - 1));
}

static bool run_on_device(Project *project, const json_t *entries, Error *error) {
    SCOPED(tuner_close) Tuner tuner = {0};
    if (!project_open_tuner(project, &tuner, STORE_FILE, error) ||
        !require_gpu(project, entries, json_text_at(tuner.gpu, "name"), error))
        return false;
    JSON_EACH(entry, entries)
        if (text_equal(entry_gpu_name(entry), json_text_at(tuner.gpu, "name")) &&
            !((!project->options->measure || measure_entry(project, &tuner, entry, error)) &&
              (!project->options->sanitize || sanitize_entry(project, entry, error))))
            return false;
    return true;
}

static bool run_check(const Options *options, Error *error) {
    SCOPED(project_close) Project project = {0};
    if (!project_open(&project, options, error) || !project_read_lock(&project, error))
        return false;
    SCOPED_JSON *entries = project_entries(&project);
    bool passed = true;
    JSON_EACH(entry, entries)
        passed = passed && project_require_fresh(&project, entry, error);
    passed = passed && project_require_sizes(&project, entries, error);
    for (size_t i = 0; passed && i < options->required_gpus.count; i++)
        passed = require_gpu(&project, entries, options->required_gpus.items[i], error);
    passed = passed &&
             (!(options->measure || options->sanitize) || run_on_device(&project, entries, error));
    SCOPED_JSON *verdict = json_pack("{ss sb so*}", "job", project.job->name, "passed", passed,
                                     "reason", passed ? NULL : json_from_text(error->message));
    if (options->json)
        print_json(verdict);
    else if (passed)
        printf("%s is fresh, with %zu entr%s\n", project.lock_path, json_array_size(entries),
               json_array_size(entries) == 1 ? "y" : "ies");
    return passed;
}

const Subcommand command_check = {
    "check",
    "SCRIPT",
    TAKES_OUT | TAKES_SCRIPT | TAKES_DEVICE | TAKES_WORKERS | TAKES_JSON | FOR_CHECK,
    "Fails if the lock file is stale, lacks a GPU, or no longer holds when measured",
    "tuning/matadd.lua --require-gpu H100",
    run_check,
};
