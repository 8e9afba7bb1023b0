/* `tune --config`: one configuration, with all that it has to say. Nothing is stored. */
#include "cli/tuning.h"

#include <stdio.h>
#include <string.h>

enum { SAMPLES = 9 };

static void print_findings(const JobTuning *tuning, Size size, const Variant *variant,
                           const Result *result) {
    SCOPED_ARENA(arena);
    const Job *job = tuning->invocation->job;
    printf("%s, %s, on %s: %s\n", job->name, job_size_text(job, &arena, size),
           tuning->summary.device, config_label(&arena, &job->parameters, &variant->config));
    for (size_t i = 0; i < variant->builds.count && result->status != STATUS_COMPILE_ERROR; i++) {
        const char *log = variant->builds.items[i]->binary.log;
        printf("compiler log: %s%s\n", log[0] ? "\n" : "empty", log);
    }
    if (result->status != STATUS_OK)
        printf("%s: %s\n", status_name(result->status), result->message);
    else if (tuning->invocation->is_host)
        printf("ok: %.4g ms of CPU time\n", result->time_ms);
    else
        printf("ok: %.4g ms; %.0f registers, %.0f bytes of local and %.0f of shared memory, "
               "occupancy %.0f%%\n",
               result->time_ms, result->registers, result->local_bytes, result->shared_bytes,
               100 * result->occupancy);
}

/* The gate runs the variant at this very size first, and so repeats any failure there. */
static bool run_checks(JobTuning *tuning, const Variant *variant, Size size, Result *result,
                       Error *error) {
    SCOPED(candidate_set_free) CandidateSet set = {&tuning->tuner};
    if (result->status != STATUS_OK)
        return true;
    const Candidate *candidate =
        candidate_new(&set, &variant->config, size, result->time_ms, error);
    if (!candidate || !gate_run(&tuning->gate, set.all, &tuning->invocation->arena, error))
        return false;
    EACH(skipped, tuning->gate.skipped)
        error_warn("not checked in full: %s, because %s", skipped->name, skipped->text);
    *result = candidate_stands(candidate) ? *result : candidate->failure;
    return true;
}

static bool probe_at(JobTuning *tuning, Size size, const Config *config, Error *error) {
    SCOPED(oracle_close) Oracle oracle = {0};
    SCOPED(variant_free) Variant variant = {0};
    Arena *arena = &tuning->invocation->arena;
    const Job *job = tuning->invocation->job;
    Task task = {&variant, {.exactly = SAMPLES}};
    if (!oracle_open(&oracle, &tuning->tuner, config, tuner_place(&tuning->tuner, size),
                     DATASET_TUNED, error) ||
        !oracle_plan(&oracle, config, &variant, NULL, error) ||
        !oracle_run(&oracle, &task, 1, error))
        return false;
    if (tuning->gate.only.count && !run_checks(tuning, &variant, size, &task.result, error))
        return false;
    Finding *trial =
        arena_copy(arena,
                   &(Finding){config_settings(arena, &job->parameters, config), task.result,
                              specialization_kinds(config->special, arena)},
                   sizeof *trial);
    schema_own(&as_finding, trial, arena);
    *LIST_ADD(arena, &tuning->summary.results) =
        (SizeSummary){size, .leader = task.result.status == STATUS_OK ? trial : NULL, .measured = 1,
                      .trials = {trial, 1}};
    if (!tuning->invocation->options->json)
        print_findings(tuning, size, &variant, &task.result);
    if (task.result.status != STATUS_OK)
        error_set(&tuning->no_winner, ERROR_CHECK, "the configuration failed: %s",
                  status_name(task.result.status));
    return true;
}

/* Names that the text leaves out keep their values in the first listed size. */
static bool parse_size(const Job *job, const char *text, Size *size, Arena *arena, Error *error) {
    Strings pairs = text_split(arena, text, ", ");
    *size = job->sizes.items[0];
    schema_own(&as_size, size, arena);
    EACH(pair, pairs) {
        const char *name = arena_copy(arena, *pair, strcspn(*pair, "="));
        const char *value = *pair + strlen(name);
        if (size_get(*size, name) < 0)
            return fail(error, ERROR_INPUT, "--size: there is no size '%s'%s", name,
                        text_suggest(arena, name, job->size_names));
        EACH(extent, *size)
            if (text_equal(extent->name, name) &&
                !(*value && text_to_integer(value + 1, &extent->value) && extent->value >= 0))
                return fail(error, ERROR_INPUT, "--size: '%s' is not of the form %s=1024", *pair,
                            name);
    }
    return true;
}

bool probe_configuration(JobTuning *tuning, Error *error) {
    Arena *arena = &tuning->invocation->arena;
    const Options *options = tuning->invocation->options;
    const Job *job = tuning->invocation->job;
    Config config = job->baseline ? *job->baseline : (Config){0};
    Strings known = CHECK_NAMES;
    Sizes sizes = job->sizes;
    Size given;
    if (!config_parse(&job->parameters, options->config ? options->config : "", &config, error))
        return fail_within(error, "--config: ");
    if (!specialization_parse(options->specialize, &config.special, error))
        return fail_within(error, "--specialize: ");
    EACH(name, options->checks)
        if (strings_find(known, *name) < 0)
            return fail(error, ERROR_INPUT, "--check: there is no check '%s'%s", *name,
                        text_suggest(arena, *name, known));
    if ((options->size && !parse_size(job, options->size, &given, arena, error)) ||
        !tuning_start(tuning, error))
        return false;
    tuning->gate.only = options->checks;
    sizes = options->size ? (Sizes){&given, 1} : sizes;
    EACH(size, sizes)
        if (!probe_at(tuning, *size, &config, error))
            return false;
    return true;
}
