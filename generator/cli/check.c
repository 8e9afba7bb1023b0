#include "cli/check.h"

#include "cli/tuning.h"
#include "compile/fingerprint.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ATTEMPTS = 3, SAMPLES = 9 };

static bool has_counts(const void *checked) {
    return ((const Checked *)checked)->has_counts;
}

static const Schema as_checked = RECORD(Checked,
    FIELD(Checked, job, &as_text),
    FIELD(Checked, passed, &as_flag),
    FIELD(Checked, reason, &as_text, OPTIONAL),
    FIELD(Checked, compiled, &as_integer, .applies = has_counts),
    FIELD(Checked, failed, &as_integer, .applies = has_counts));

/* An H200 is no H20, and an L40S is no L40. */
static bool has_words(const char *name, const char *words) {
    for (const char *at = name; *at && (at = strcasestr(at, words)); at++)
        if ((at == name || !isalnum(at[-1])) && !isalnum(at[strlen(words)]))
            return true;
    return false;
}

static LockEntries entries_of(Invocation *invocation, LockEntries entries, const char *name,
                              bool (*matches)(const char *, const char *)) {
    LockEntries matching = {0};
    EACH(entry, entries)
        if (matches(entry->gpu.name, name))
            *LIST_ADD(&invocation->arena, &matching) = *entry;
    return matching;
}

static bool require_gpu(Invocation *invocation, LockEntries own, const char *name, Error *error) {
    return invocation_require_sizes(invocation, own, error) ||
           fail_within(error, "the GPU '%s' is required, but ", name);
}

static bool measure_entry(Invocation *invocation, Tuner *tuner, const LockEntry *entry,
                          Error *error) {
    SCOPED(oracle_close) Oracle oracle = {0};
    SCOPED(variant_free) Variant variant = {0};
    const Job *job = invocation->job;
    Place place = entry_place_of(entry, &entry->winner);
    const char *size = job_size_text(job, &invocation->arena, place.size);
    double locked_ms = entry->winner.time_ms;
    double limit_ms = locked_ms * (1 + invocation->options->slack / 100);
    Task task = {&variant, {.exactly = SAMPLES}, .result = {.time_ms = INFINITY}};
    const Result *result = &task.result;
    Config config;
    ranked_config(job, &entry->winner, &config);
    if (!oracle_open(&oracle, tuner, &config, place, DATASET_TUNED, error) ||
        !oracle_plan(&oracle, &config, &variant, NULL, error))
        return false;
    for (int attempt = 0; attempt < ATTEMPTS && result->time_ms > limit_ms; attempt++)
        if (!oracle_run(&oracle, &task, 1, error)) /* only a lasting slowdown counts */
            return false;
    if (result->status != STATUS_OK)
        return fail(error, ERROR_CHECK, "at %s the locked variant fails (%s): %s", size,
                    status_name(result->status), result->message);
    fprintf(stderr, "%s: %.4g ms%s, against %.4g ms when tuned\n", size, result->time_ms,
            invocation->is_host ? " of CPU time" : "", locked_ms);
    return result->time_ms <= limit_ms ||
           fail(error, ERROR_CHECK,
                "at %s the locked variant has slowed by %.0f%%; tune again, or raise --slack", size,
                100 * (result->time_ms / locked_ms - 1));
}

static bool run_on_device(Invocation *invocation, LockEntries entries, DeviceChoice one,
                          Error *error) {
    SCOPED(tuner_close) Tuner tuner = {0};
    if (!invocation_open_tuner(invocation, &tuner, one, STORE_FILE, error))
        return false;
    const char *name = tuner.hardware->facts.name;
    LockEntries own = entries_of(invocation, entries, name, text_equal);
    if (!require_gpu(invocation, own, name, error))
        return false;
    EACH(entry, own)
        if (!((!invocation->options->measure || measure_entry(invocation, &tuner, entry, error)) &&
              (!invocation->options->sanitize || sanitize_entry(invocation, &tuner, entry, error))))
            return false;
    return true;
}

static bool run_on_devices(Invocation *invocation, LockEntries entries, Error *error) {
    const DeviceChoice *all = &invocation->options->devices;
    for (const int *ordinal = all->ordinals; ordinal < all->ordinals + all->count; ordinal++)
        if (!run_on_device(invocation, entries, (DeviceChoice){all->kind, {*ordinal}, 1}, error))
            return all->count > 1 && fail_within(error, "on %s:%d, ", all->kind, *ordinal);
    return true;
}

static bool check_lock(Invocation *invocation, Error *error) {
    const Options *options = invocation->options;
    LockEntries entries;
    bool passed = invocation_fresh_entries(invocation, &entries, error);
    EACH(entry, entries)
        passed = passed && invocation_require_checked(invocation, entry, error);
    EACH(name, options->required_gpus)
        passed =
            passed && require_gpu(invocation, entries_of(invocation, entries, *name, has_words),
                                  *name, error);
    passed = passed && (!(options->measure || options->sanitize) ||
                        run_on_devices(invocation, entries, error));
    if (passed && !options->json)
        printf("%s is fresh, with %zu entr%s\n", invocation->lock_path, entries.count,
               entries.count == 1 ? "y" : "ies");
    return passed;
}

static void check_job(Invocation *invocation, Checked *checked, Error *error) {
    const Options *options = invocation->options;
    *checked = (Checked){invocation->job->name};
    checked->passed = options->compile ? check_compile(invocation, checked, error)
                                       : check_lock(invocation, error);
    checked->reason = checked->passed ? NULL : arena_text(&invocation->arena, error->message);
    if (checked->passed && options->compile && !options->json)
        printf("%s: %zu compiled and %zu failed, and the arguments fit the kernel\n", checked->job,
               checked->compiled, checked->failed);
}

/* Every job is checked, and each failure but the first is a warning. */
static bool run_check(const Options *options, Error *error) {
    SCOPED(project_close) Project project = {0};
    LIST(Typed) documents = {0};
    Error first = {0};
    bool passed = true;
    if (options->compile ? options->measure || options->sanitize || options->required_gpus.count
                         : options->arch != NULL)
        return fail(
            error, ERROR_INPUT,
            "--compile goes with --arch, and not with the options that check the lock file");
    if (!project_open(&project, options, error))
        return false;
    EACH_JOB(invocation, project) {
        Checked *checked = arena_new(&project.arena, 1, sizeof *checked);
        if (!invocation_read_lock(invocation, error) || !process_check(error))
            return false;
        check_job(invocation, checked, passed ? &first : error);
        if (!passed && !checked->passed)
            error_warn("%s: %s", checked->job, checked->reason);
        passed &= checked->passed;
        *LIST_ADD(&project.arena, &documents) = TYPED(as_checked, checked);
    }
    if (options->json)
        project_print_json(&project, documents.items, documents.count);
    *error = first;
    return passed;
}

const Subcommand command_check = {
    "check",
    "SCRIPT...",
    TAKES_OUT | TAKES_SCRIPT | TAKES_DEVICE | TAKES_WORKERS | TAKES_JSON | TAKES_NAME | FOR_CHECK,
    "Fails if the lock file is stale or no longer holds, or if the kernel no longer compiles",
    "tuning/matadd.lua --require-gpu H100",
    run_check,
};
