/* `tune --config`: one configuration, with all that it has to say. Nothing is stored. */
#include "cli/agenda.h"

#include <stdio.h>
#include <string.h>

enum { SAMPLES = 9 };

static void print_findings(const Agenda *agenda, Size size, const Variant *variant,
                           const Result *result) {
    SCOPED_ARENA(arena);
    const Job *job = agenda->invocation->job;
    printf("%s, %s, on %s: %s\n", job->name, job_size_text(job, &arena, size),
           agenda->summary.device, config_text(&arena, &job->parameters, &variant->config));
    for (size_t i = 0; i < variant->build_count && result->status != STATUS_COMPILE_ERROR; i++) {
        const char *log = variant->builds[i]->binary.log;
        printf("compiler log: %s%s\n", log[0] ? "\n" : "empty", log);
    }
    if (result->status != STATUS_OK)
        printf("%s: %s\n", status_name(result->status), result->message);
    else if (agenda->invocation->is_host)
        printf("ok: %.4g ms of CPU time\n", result->time_ms);
    else
        printf("ok: %.4g ms; %.0f registers, %.0f bytes of local and %.0f of shared memory, "
               "occupancy %.0f%%\n",
               result->time_ms, result->registers, result->local_bytes, result->shared_bytes,
               100 * result->occupancy);
}

/* The gate runs the variant at this very size first, and so repeats any failure there. */
static bool run_checks(Agenda *agenda, const Variant *variant, Size size, Result *result,
                       Error *error) {
    Candidate candidate = {variant->config, size, result->time_ms};
    if (result->status != STATUS_OK)
        return true;
    if (!gate_run(&agenda->gate, (Candidates){&candidate, 1}, &agenda->invocation->arena, error))
        return false;
    EACH(skipped, agenda->gate.skipped)
        error_warn("not checked in full: %s, because %s", skipped->name, skipped->text);
    *result = candidate.failure.status == STATUS_OK ? *result : candidate.failure;
    return true;
}

static bool probe_at(Agenda *agenda, Size size, const Config *config, Error *error) {
    SCOPED(oracle_close) Oracle oracle = {0};
    SCOPED(variant_free) Variant variant = {0};
    Arena *arena = &agenda->invocation->arena;
    const Job *job = agenda->invocation->job;
    Task task = {&variant, {.exactly = SAMPLES}};
    if (!oracle_open(&oracle, &agenda->scheduler, job_anchor(job, config), size, error) ||
        !oracle_plan(&oracle, config, &variant, NULL, error) ||
        !oracle_run(&oracle, &task, 1, error))
        return false;
    if (agenda->gate.only.count && !run_checks(agenda, &variant, size, &task.result, error))
        return false;
    Finding *trial =
        arena_copy(arena, &(Finding){config_settings(arena, &job->parameters, config), task.result},
                   sizeof *trial);
    schema_own(&as_finding, trial, arena);
    *LIST_ADD(arena, &agenda->summary.results) =
        (SizeSummary){size, .leader = task.result.status == STATUS_OK ? trial : NULL, .measured = 1,
                      .trials = {trial, 1}};
    if (!agenda->invocation->options->json)
        print_findings(agenda, size, &variant, &task.result);
    if (task.result.status != STATUS_OK)
        error_set(&agenda->no_winner, ERROR_CHECK, "the configuration failed: %s",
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

bool probe_configuration(Agenda *agenda, Error *error) {
    Arena *arena = &agenda->invocation->arena;
    const Options *options = agenda->invocation->options;
    const Job *job = agenda->invocation->job;
    Config config = job->baseline ? *job->baseline : (Config){0};
    Strings known = gate_check_names(arena);
    Sizes sizes = job->sizes;
    Size given;
    if (!config_parse(&job->parameters, options->config, &config, error))
        return fail_within(error, "--config: ");
    EACH(name, options->checks)
        if (strings_find(known, *name) < 0)
            return fail(error, ERROR_INPUT, "--check: there is no check '%s'%s", *name,
                        text_suggest(arena, *name, known));
    if ((options->size && !parse_size(job, options->size, &given, arena, error)) ||
        !agenda_start(agenda, error))
        return false;
    agenda->gate.only = options->checks;
    sizes = options->size ? (Sizes){&given, 1} : sizes;
    EACH(size, sizes)
        if (!probe_at(agenda, *size, &config, error))
            return false;
    return true;
}
