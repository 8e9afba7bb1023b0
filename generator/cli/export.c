#include "cli/project.h"
#include "formats/formats.h"

#include <stdio.h>
#include <string.h>

static bool is_wanted(Invocation *invocation, const Run *run) {
    const Options *options = invocation->options;
    Arena *arena = &invocation->arena;
    Strings present = text_split(arena, map_text(arena, TYPED(as_size, &run->size)), " ");
    Strings asked = text_split(arena, options->size ? options->size : "", ", ");
    for (size_t i = 0; i < asked.count; i++)
        if (strings_find(present, asked.items[i]) < 0)
            return false;
    return strcasestr(run->gpu, options->gpu          ? options->gpu
                                : invocation->is_host ? "host"
                                                      : "") != NULL;
}

static const Run *choose_run(Invocation *invocation, Runs runs, Error *error) {
    const Run *chosen = NULL;
    SCOPED_BUFFER(all);
    EACH(run, runs) {
        buffer_separate(&all, "; ");
        buffer_format(&all, "%s on %s",
                      job_size_text(invocation->job, &invocation->arena, run->size), run->gpu);
        if (!chosen && is_wanted(invocation, run))
            chosen = run;
    }
    if (!chosen)
        error_set(error, ERROR_INPUT, "no results match --size and --gpu; there are: %s", all.data);
    else if (runs.count > 1)
        fprintf(stderr, "exporting %s on %s; --size and --gpu choose among: %s\n",
                job_size_text(invocation->job, &invocation->arena, chosen->size), chosen->gpu,
                all.data);
    return chosen;
}

static bool print_run(Invocation *invocation, Store *store, const Run *run, Error *error) {
    const Job *job = invocation->job;
    Findings all = {0};
    Findings present = {0}; /* of the script's parameters as they are now */
    if (!store_findings(store, run, &all, &invocation->arena, error))
        return false;
    EACH(finding, all)
        if (config_from_settings(&job->parameters, finding->config, &(Config){0}))
            *LIST_ADD(&invocation->arena, &present) = *finding;
    if (gpu_is_host(&run->device.facts))
        fputs("these are CPU times, from the host device\n", stderr);
    if (text_equal(invocation->options->format, "t4"))
        t4_print(present, as_objective.names[job->objective]);
    else
        csv_print(&job->parameters, present);
    return true;
}

static bool run_export(const Options *options, Error *error) {
    SCOPED(project_close) Project project = {0};
    Invocation *invocation = NULL;
    Store *store = NULL;
    Runs runs = {0};
    const Run *run = NULL;
    if (strings_find(STRINGS("csv", "t4"), options->format) < 0)
        return fail(error, ERROR_INPUT, "--format takes csv or t4, not '%s'", options->format);
    bool printed = project_open(&project, options, error) &&
                   (invocation = project_only_job(&project, error)) &&
                   invocation_runs(invocation, &store, &runs, error) &&
                   (run = choose_run(invocation, runs, error)) &&
                   print_run(invocation, store, run, error);
    store_close(store);
    return printed;
}

const Subcommand command_export = {
    "export",
    "SCRIPT",
    TAKES_OUT | TAKES_SCRIPT | TAKES_DEVICE | FOR_EXPORT,
    "Prints the stored results of one size as CSV or T4",
    "tuning/matadd.lua --size n=8192 --format t4",
    run_export,
};
