/* `tune --config`: one configuration, with all that it has to say. Nothing is stored. */
#include "cli/agenda.h"

#include <stdio.h>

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

static bool probe_at(Agenda *agenda, Size size, const Config *config, Error *error) {
    SCOPED(exam_close) Exam exam = {0};
    SCOPED(variant_free) Variant variant = {0};
    Arena *arena = &agenda->invocation->arena;
    const Job *job = agenda->invocation->job;
    Task task = {&variant, {.exactly = SAMPLES}};
    if (!exam_open(&exam, &agenda->rig, job_anchor(job, config), size, error) ||
        !exam_plan(&exam, config, &variant, NULL, error) ||
        !exam_run(&exam, INPUTS_USUAL, &task, 1, error))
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

bool probe_configuration(Agenda *agenda, Error *error) {
    const Job *job = agenda->invocation->job;
    Config config = job->baseline ? *job->baseline : (Config){0};
    if (!config_parse(&job->parameters, agenda->invocation->options->config, &config, error))
        return fail_within(error, "--config: ");
    if (!agenda_start(agenda, error))
        return false;
    EACH(size, job->sizes)
        if (!probe_at(agenda, *size, &config, error))
            return false;
    return true;
}
