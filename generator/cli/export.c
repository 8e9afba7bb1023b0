#include "cli/project.h"
#include "cli/runs.h"
#include "formats/formats.h"

#include <stdio.h>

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
    const Run *run = NULL;
    if (strings_find(STRINGS("csv", "t4"), options->format) < 0)
        return fail(error, ERROR_INPUT, "--format takes csv or t4, not '%s'", options->format);
    bool printed = project_open(&project, options, error) &&
                   (invocation = project_only_job(&project, error)) &&
                   (run = runs_chosen(invocation, "exporting", &store, error)) &&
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
